// The memory is freed after its last use.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q{sycl::property::queue::in_order{}};
  int *in = sycl::malloc_shared<int>(1 << 24, q);
  int *out = sycl::malloc_shared<int>(1024, q);
  proof::fill_with_samples(in, 1024);
  q.parallel_for(sycl::range<1>(1024), [=](sycl::id<1> i) { out[i] = 2 * in[i]; }).wait();
  sycl::free(in, q);
  proof::expect_each("out", out, 1024, [](int i) { return 2 * proof::sample(i); });
  return proof::verdict();
}
