// The kernel reads a copy in device memory.
#include <sycl/sycl.hpp>
#include <vector>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  std::vector<int> samples(1024);
  proof::fill_with_samples(samples.data(), 1024);
  int *in = sycl::malloc_device<int>(1024, q);
  q.copy(samples.data(), in, 1024).wait();
  int *out = sycl::malloc_shared<int>(1024, q);
  q.parallel_for(sycl::range<1>(1024), [=](sycl::id<1> i) { out[i] = 2 * in[i]; }).wait();
  proof::expect_each("out", out, 1024, [](int i) { return 2 * proof::sample(i); });
  return proof::verdict();
}
