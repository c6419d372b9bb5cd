// `select_from_group` lets each lane name its own source.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q);
  int *out = sycl::malloc_shared<int>(1024, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 1024).wait();
  q.parallel_for(sycl::nd_range<1>(1024, 128), [=](sycl::nd_item<1> it) {
    const sycl::sub_group sg = it.get_sub_group();
    const int i = it.get_global_id(0);
    out[i] = sycl::select_from_group(sg, in[i], sg.get_local_linear_id() ^ 1);
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 1024, [](int i) { return proof::sample(i ^ 1); });
  return proof::verdict();
}
