// A tally in local memory starts from what the last work-group left.
// fails at: all
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(65536, q);
  int *out = sycl::malloc_shared<int>(65536, q);
  proof::fill_with_samples(in, 65536);
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> tally(64, h);
    h.parallel_for(sycl::nd_range<1>(65536, 64), [=](sycl::nd_item<1> it) {
      const int t = it.get_local_id(0), i = it.get_global_id(0);
      tally[t] += in[i];
      sycl::group_barrier(it.get_group());
      out[i] = tally[63 - t];
    });
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 65536, [](int i) { return proof::sample(i ^ 63); });
  return proof::verdict();
}
