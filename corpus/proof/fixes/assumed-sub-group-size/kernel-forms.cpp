// The attribute has its own place in each way of writing a kernel.
// fails at: 4 8
#include <sycl/sycl.hpp>

#include "../../check.hpp"

void half_warp_sum(const int *in, int *out, const sycl::nd_item<1> &it) {
  int sum = in[it.get_global_id(0)];
  for (int mask = 8; mask > 0; mask /= 2) sum += sycl::permute_group_by_xor(it.get_sub_group(), sum, mask);
  out[it.get_global_id(0)] = sum;
}

struct Generic {
  const int *in;
  int *out;
  template <class Item>
  inline void operator()(Item it) const noexcept {
    half_warp_sum(in, out, it);
  }
};

struct OutOfLine {
  const int *in;
  int *out;
  void operator()(sycl::nd_item<1> it) const;
};

void OutOfLine::operator()(sycl::nd_item<1> it) const { half_warp_sum(in, out, it); }

int main() {
  sycl::queue q;
  const int n = 128;
  int *in = sycl::malloc_shared<int>(n, q), *out = sycl::malloc_shared<int>(6 * n, q);
  proof::fill_with_samples(in, n);
  const sycl::nd_range<1> range(n, 64);
  const auto named = [=](sycl::nd_item<1> it) { half_warp_sum(in, out, it); };
  q.parallel_for(range, named);
  q.parallel_for(range, [=](sycl::nd_item<1> it) noexcept -> void { half_warp_sum(in, out + n, it); });
  q.parallel_for(range, [=](auto it) { half_warp_sum(in, out + 2 * n, it); });
  q.parallel_for(range, [=](sycl::nd_item<1> it) [[sycl::reqd_work_group_size(64)]] { // one work-group size
    half_warp_sum(in, out + 3 * n, it);
  });
  q.parallel_for(range, Generic{in, out + 4 * n});
  q.parallel_for(range, OutOfLine{in, out + 5 * n});
  q.wait_and_throw();
  proof::expect_each("sum", out, 6 * n, [=](int i) { return proof::sum_of_samples(i % n / 16 * 16, 16); });
  return proof::verdict();
}
