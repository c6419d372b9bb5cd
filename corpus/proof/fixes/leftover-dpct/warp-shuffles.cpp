// Shuffles over a whole warp. A lane whose source lies outside it keeps its own value, as in CUDA.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  const int n = 256;
  int *in = sycl::malloc_shared<int>(n, q), *out = sycl::malloc_shared<int>(4 * n, q);
  proof::fill_with_samples(in, n);
  q.parallel_for(sycl::nd_range<1>(n, 128), [=](sycl::nd_item<1> it) [[sycl::reqd_sub_group_size(32)]] {
    const int i = it.get_global_id(0);
    out[i] = dpct::shift_sub_group_left(it.get_sub_group(), in[i], 5);
    out[n + i] = dpct::shift_sub_group_right(it.get_sub_group(), in[i], 5);
    out[2 * n + i] = dpct::permute_sub_group_by_xor(it.get_sub_group(), in[i], 16);
    out[3 * n + i] = dpct::select_from_sub_group(it.get_sub_group(), in[i], i + 1);
  });
  q.wait_and_throw();
  proof::expect_each("left", out, n, [](int i) { return proof::sample(i % 32 + 5 < 32 ? i + 5 : i); });
  proof::expect_each("right", out + n, n, [](int i) { return proof::sample(i % 32 >= 5 ? i - 5 : i); });
  proof::expect_each("xor", out + 2 * n, n, [](int i) { return proof::sample(i ^ 16); });
  proof::expect_each("select", out + 3 * n, n, [](int i) { return proof::sample(i / 32 * 32 + (i + 1) % 32); });
  return proof::verdict();
}
