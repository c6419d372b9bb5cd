// The host reads a result straight from device memory.
// fails at: none
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *data = sycl::malloc_device<int>(1024, q);
  q.parallel_for(sycl::range<1>(1024), [=](sycl::id<1> i) { data[i] = i + 1; }).wait();
  for (int i = 0; i < 1024; ++i) proof::expect("data", data[i], i + 1);
  sycl::free(data, q);
  return proof::verdict();
}
