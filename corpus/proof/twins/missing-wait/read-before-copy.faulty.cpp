// The host reads a result that is still being copied. `cudaMemcpy` would have waited.
// fails at: all
#include <sycl/sycl.hpp>
#include <vector>

#include "../../check.hpp"
#include "../../delay.hpp"

int main() {
  sycl::queue q{sycl::property::queue::in_order{}};
  int *data = sycl::malloc_device<int>(1024, q);
  std::vector<int> result(1024);
  proof::delay(q);
  q.parallel_for(sycl::range<1>(1024), [=](sycl::id<1> i) { data[i] = i + 1; });
  q.memcpy(result.data(), data, 1024 * sizeof(int));
  for (int i = 0; i < 1024; ++i) proof::expect("result", result[i], i + 1);
  q.wait_and_throw();
  return proof::verdict();
}
