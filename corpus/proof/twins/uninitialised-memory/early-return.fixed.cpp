// The padding work-items stay to fill their slots.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  const int n = 40;
  int *sources = sycl::malloc_shared<int>(64, q);
  int *sums = sycl::malloc_shared<int>(n, q);
  proof::fill_with_samples(sources, 64);
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> tile(64, h);
    h.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {
      const int i = it.get_global_id(0), slot = it.get_local_id(0);
      tile[slot] = sources[slot];
      sycl::group_barrier(it.get_group());
      if (i >= n) return;
      int sum = 0;
      for (int k = 0; k < 64; ++k) sum += tile[k] * (i + k);
      sums[i] = sum;
    });
  });
  q.wait_and_throw();
  proof::expect_each("sums", sums, n, [](int i) {
    int sum = 0;
    for (int k = 0; k < 64; ++k) sum += proof::sample(k) * (i + k);
    return sum;
  });
  return proof::verdict();
}
