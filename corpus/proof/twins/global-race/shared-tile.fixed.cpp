// Each work-group has a tile of its own.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  constexpr int groups = 1024, laps = 4;
  int *in = sycl::malloc_shared<int>(groups * laps * 64, q);
  int *out = sycl::malloc_shared<int>(groups, q);
  int *tiles = sycl::malloc_shared<int>(groups * 64, q);
  proof::fill_with_samples(in, groups * laps * 64);
  q.fill(tiles, 0, groups * 64).wait();
  q.parallel_for(sycl::nd_range<1>(groups * 64, 64), [=](sycl::nd_item<1> it) {
    const int t = it.get_local_id(0), group = it.get_group(0);
    int *tile = tiles + group * 64;
    for (int lap = 0; lap < laps; ++lap) tile[t] += in[(group * laps + lap) * 64 + t];
    sycl::group_barrier(it.get_group());
    if (t == 0) {
      int sum = 0;
      for (int k = 0; k < 64; ++k) sum += tile[k];
      out[group] = sum;
    }
  }).wait_and_throw();
  proof::expect_each("out", out, groups, [](int i) { return proof::sum_of_samples(i * laps * 64, laps * 64); });
  return proof::verdict();
}
