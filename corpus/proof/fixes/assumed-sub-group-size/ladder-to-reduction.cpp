// Only the ladders count on 32 lanes: the work is shared out by the sub-group's own ids.
// fails at: 4 8 16 64
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q), *out = sycl::malloc_shared<int>(2, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 2).wait();
  q.parallel_for(sycl::nd_range<1>(1024, 128), [=](sycl::nd_item<1> it) {
    const auto sg = it.get_sub_group();
    int sum = in[it.get_global_id(0)], largest = sum;
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2) sum += sycl::shift_group_left(sg, sum, distance);
    for (int mask = 16; mask > 0; mask >>= 1) {
      largest = sycl::max(largest, sycl::permute_group_by_xor(sg, largest, mask));
    }
    if (sg.leader()) {
      sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(out[0]).fetch_add(sum);
      sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(out[1]).fetch_max(largest);
    }
  });
  q.wait_and_throw();
  proof::expect("sum", out[0], proof::sum_of_samples(0, 1024));
  proof::expect("largest", out[1], 251);
  return proof::verdict();
}
