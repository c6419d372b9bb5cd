// The kernel is pinned to 32, but a work-group of 16 x 16 has sub-groups of 16.
// fails at: all
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q);
  int *out = sycl::malloc_shared<int>(32, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 32).wait();
  const sycl::range<2> block(16, 16), grid(4, 1);
  q.parallel_for(sycl::nd_range<2>(grid * block, block), [=](sycl::nd_item<2> it) [[sycl::reqd_sub_group_size(32)]] {
    const int i = it.get_global_linear_id();
    int sum = in[i];
    for (int distance = 16; distance > 0; distance /= 2)
      sum += sycl::shift_group_left(it.get_sub_group(), sum, distance);
    if (i % 32 == 0) out[i / 32] = sum;
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 32, [](int run) { return proof::sum_of_samples(run * 32, 32); });
  return proof::verdict();
}
