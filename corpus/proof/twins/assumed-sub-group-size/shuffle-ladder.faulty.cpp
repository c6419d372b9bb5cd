// Sums runs of 32 with a shuffle ladder that starts at 16.
// fails at: 4 8 16
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q);
  int *out = sycl::malloc_shared<int>(32, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 32).wait();
  q.parallel_for(sycl::nd_range<1>(1024, 128), [=](sycl::nd_item<1> it) {
    const int i = it.get_global_id(0);
    int sum = in[i];
    for (int distance = 16; distance > 0; distance /= 2)
      sum += sycl::shift_group_left(it.get_sub_group(), sum, distance);
    if (i % 32 == 0) out[i / 32] = sum;
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 32, [](int run) { return proof::sum_of_samples(run * 32, 32); });
  return proof::verdict();
}
