// A scan within each warp, and then of the warps' totals by the first, with one helper for both.
// fails at: 4 8 16
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int scan_warp(int t, int own, volatile int *scratch) {
  const int at = t / 32 * 64 + 32 + t % 32;
  scratch[at - 32] = 0;
  scratch[at] = own;
  for (int reach = 1; reach < 32; reach *= 2) scratch[at] += scratch[at - reach];
  return scratch[at] - own;
}

int main() {
  sycl::queue q;
  int *data = sycl::malloc_shared<int>(128, q);
  proof::fill_with_samples(data, 128);
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> scratch(256, h);
    h.parallel_for(sycl::nd_range<1>(128, 128), [=](sycl::nd_item<1> it) {
      const int t = it.get_local_id(0), own = data[t];
      const int before = scan_warp(t, own, &scratch[0]);
      sycl::group_barrier(it.get_group());
      if (t % 32 == 31) scratch[t / 32] = before + own;
      sycl::group_barrier(it.get_group());
      if (t < 32) scratch[t] = scan_warp(t, scratch[t], &scratch[0]);
      sycl::group_barrier(it.get_group());
      data[t] = before + scratch[t / 32];
    });
  });
  q.wait_and_throw();
  proof::expect_each("data", data, 128, [](int i) { return proof::sum_of_samples(0, i); });
  return proof::verdict();
}
