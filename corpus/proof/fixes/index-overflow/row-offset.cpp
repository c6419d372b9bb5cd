// The last rows start past 2^32 bytes. Only one byte of each row is touched, so the rest takes no memory.
// fails at: all
#include <sycl/sycl.hpp>
#include <sys/mman.h>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  const unsigned rows = 6, pitch = 1u << 30;
  // The runner has `malloc` fill what it gives, and this device can reach any memory of the host's.
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  char *image = (char *)mmap(nullptr, size_t(rows) * pitch, PROT_READ | PROT_WRITE, flags, -1, 0);
  q.parallel_for(sycl::range<1>(rows), [=](sycl::id<1> at) {
    const unsigned row = at[0];
    const unsigned start = row * pitch;
    image[start] = 1;
  });
  q.wait_and_throw();
  for (unsigned row = 0; row < rows; ++row) proof::expect("first byte", image[size_t(row) * pitch], 1);
  return proof::verdict();
}
