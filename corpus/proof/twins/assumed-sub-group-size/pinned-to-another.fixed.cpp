// A butterfly for 32 lanes in a kernel that is pinned to 32.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q);
  int *out = sycl::malloc_shared<int>(1024, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 1024).wait();
  q.parallel_for(sycl::nd_range<1>(1024, 128), [=](sycl::nd_item<1> it) [[sycl::reqd_sub_group_size(32)]] {
    int sum = in[it.get_global_id(0)];
    for (int mask = 16; mask > 0; mask /= 2) sum += sycl::permute_group_by_xor(it.get_sub_group(), sum, mask);
    out[it.get_global_id(0)] = sum;
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 1024, [](int i) { return proof::sum_of_samples(i / 32 * 32, 32); });
  return proof::verdict();
}
