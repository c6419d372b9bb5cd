// The unrolled tail of a reduction, behind `volatile`.
// fails at: 4 8 16
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q), *out = sycl::malloc_shared<int>(8, q);
  proof::fill_with_samples(in, 1024);
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<float, 1> tile(128, h);
    h.parallel_for(sycl::nd_range<1>(1024, 128), [=](sycl::nd_item<1> it) {
      const int t = it.get_local_id(0);
      tile[t] = in[it.get_global_id(0)];
      sycl::group_barrier(it.get_group());
      if (t < 64) tile[t] += tile[t + 64];
      sycl::group_barrier(it.get_group());
      if (t < 32) {
        volatile float *shared = &tile[0];
        shared[t] += shared[t + 32];
        shared[t] += shared[t + 16]; // both halves of the warp
        shared[t] += shared[t + 8];
        shared[t] += shared[t + 4];
        shared[t] += shared[t + 2];
        shared[t] += shared[t + 1];
      }
      if (t == 0) out[it.get_group(0)] = tile[0];
    });
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 8, [](int group) { return proof::sum_of_samples(group * 128, 128); });
  return proof::verdict();
}
