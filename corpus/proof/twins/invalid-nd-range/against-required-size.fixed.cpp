// The launch has the work-group size that the kernel requires.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q);
  int *out = sycl::malloc_shared<int>(1024, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 1024).wait();
  q.parallel_for(sycl::nd_range<1>(1024, 64), [=](sycl::nd_item<1> it) [[sycl::reqd_work_group_size(64)]] {
    out[it.get_global_id(0)] = 2 * in[it.get_global_id(0)];
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 1024, [](int i) { return 2 * proof::sample(i); });
  return proof::verdict();
}
