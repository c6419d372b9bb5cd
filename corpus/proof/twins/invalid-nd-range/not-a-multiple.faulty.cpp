// The global range is the number of elements, which the work-group size does not divide.
// fails at: none
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1000, q);
  int *out = sycl::malloc_shared<int>(1000, q);
  proof::fill_with_samples(in, 1000);
  q.fill(out, 0, 1000).wait();
  const int n = 1000, block = 128;
  q.parallel_for(sycl::nd_range<1>(n, block), [=](sycl::nd_item<1> it) {
    const int i = it.get_global_id(0);
    if (i < n) out[i] = 2 * in[i];
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 1000, [](int i) { return 2 * proof::sample(i); });
  return proof::verdict();
}
