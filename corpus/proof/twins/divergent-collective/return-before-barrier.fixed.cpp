// Work-items past the end reach the barrier too.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(930, q);
  int *out = sycl::malloc_shared<int>(930, q);
  proof::fill_with_samples(in, 930);
  q.fill(out, 0, 930).wait();
  const int n = 930;
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> tile(128, h);
    h.parallel_for(sycl::nd_range<1>(1024, 128), [=](sycl::nd_item<1> it) {
      const int i = it.get_global_id(0), t = it.get_local_id(0);
      if (i < n) tile[t] = in[i];
      sycl::group_barrier(it.get_group());
      if (i < n) out[i] = tile[t ^ 1];
    });
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 930, [](int i) { return proof::sample(i ^ 1); });
  return proof::verdict();
}
