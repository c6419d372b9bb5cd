// Shuffles whose mask names every lane.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>

#include "../../check.hpp"

#define ALL_LANES 0xffffffff

int main() {
  sycl::queue q;
  const int n = 128;
  int *in = sycl::malloc_shared<int>(n, q), *out = sycl::malloc_shared<int>(2 * n, q);
  proof::fill_with_samples(in, n);
  q.parallel_for(sycl::nd_range<1>(n, 64), [=](sycl::nd_item<1> it) {
    const int i = it.get_global_id(0);
    /*
    DPCT1108:0: This uses an experimental function.
    */
    out[i] = dpct::experimental::shift_sub_group_left(0xffffffff, it.get_sub_group(), in[i], 1, 4);
    out[n + i] = dpct::experimental::permute_sub_group_by_xor(ALL_LANES, it.get_sub_group(), in[i], 2, 4);
  });
  q.wait_and_throw();
  proof::expect_each("left", out, n, [](int i) { return proof::sample(i % 4 < 3 ? i + 1 : i); });
  proof::expect_each("xor", out + n, n, [](int i) { return proof::sample(i ^ 2); });
  return proof::verdict();
}
