// The counter releases each group's partial sum, and acquires the others.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q);
  int *out = sycl::malloc_shared<int>(1, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 1).wait();
  int *partial = sycl::malloc_device<int>(8, q);
  int *finished = sycl::malloc_device<int>(1, q);
  q.fill(finished, 0, 1).wait();
  q.parallel_for(sycl::nd_range<1>(1024, 128), [=](sycl::nd_item<1> it) {
    const int sum = sycl::reduce_over_group(it.get_group(), in[it.get_global_id(0)], sycl::plus<int>());
    if (it.get_local_id(0) != 0) return;
    partial[it.get_group(0)] = sum;
    sycl::atomic_ref<int, sycl::memory_order::acq_rel, sycl::memory_scope::device> counter(*finished);
    if (counter.fetch_add(1) == it.get_group_range(0) - 1)
      for (int group = 0; group < 8; ++group) out[0] += partial[group];
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 1, [](int) { return proof::sum_of_samples(0, 1024); });
  return proof::verdict();
}
