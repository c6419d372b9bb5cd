// The barrier fences global memory too.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q);
  int *out = sycl::malloc_shared<int>(1024, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 1024).wait();
  int *scratch = sycl::malloc_device<int>(1024, q);
  q.parallel_for(sycl::nd_range<1>(1024, 128), [=](sycl::nd_item<1> it) {
    int *row = scratch + it.get_group(0) * 128;
    const int t = it.get_local_id(0);
    row[t] = in[it.get_global_id(0)];
    sycl::group_barrier(it.get_group());
    out[it.get_global_id(0)] = row[127 - t];
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 1024, [](int i) { return proof::sample(i ^ 127); });
  return proof::verdict();
}
