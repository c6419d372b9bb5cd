// Shuffles within segments of four lanes, which fit a sub-group of any size.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  const int n = 256;
  int *in = sycl::malloc_shared<int>(n, q), *out = sycl::malloc_shared<int>(4 * n, q);
  proof::fill_with_samples(in, n);
  q.parallel_for(sycl::nd_range<1>(n, 128), [=](sycl::nd_item<1> it) {
    const sycl::sub_group sg = it.get_sub_group();
    const int i = it.get_global_id(0);
    int suffix = in[i], prefix = in[i], total = in[i];
    for (int step = 1; step < 4; step *= 2) {
      suffix = sycl::max(suffix, dpct::shift_sub_group_left(sg, suffix, step, 4));
      prefix = sycl::max(prefix, dpct::shift_sub_group_right(sg, prefix, step, 4));
      total += dpct::permute_sub_group_by_xor(sg, total, step, 4);
    }
    out[i] = suffix;
    out[n + i] = prefix;
    out[2 * n + i] = total;
    out[3 * n + i] = dpct::select_from_sub_group(sg, in[i], 6, 4);
  });
  q.wait_and_throw();
  const auto largest = [](int first, int last) {
    int most = 0;
    for (int i = first; i <= last; ++i) most = sycl::max(most, proof::sample(i));
    return most;
  };
  proof::expect_each("left", out, n, [=](int i) { return largest(i, i | 3); });
  proof::expect_each("right", out + n, n, [=](int i) { return largest(i & ~3, i); });
  proof::expect_each("xor", out + 2 * n, n, [](int i) { return proof::sum_of_samples(i & ~3, 4); });
  proof::expect_each("select", out + 3 * n, n, [](int i) { return proof::sample((i & ~3) + 2); });
  return proof::verdict();
}
