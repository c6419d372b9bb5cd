// Each sub-group's leader adds its sum to the total.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q);
  int *out = sycl::malloc_shared<int>(1, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 1).wait();
  q.parallel_for(sycl::nd_range<1>(1024, 128), [=](sycl::nd_item<1> it) {
    const sycl::sub_group sg = it.get_sub_group();
    const int sum = sycl::reduce_over_group(sg, in[it.get_global_id(0)], sycl::plus<int>());
    if (sg.leader())
      sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(out[0]) += sum;
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 1, [](int) { return proof::sum_of_samples(0, 1024); });
  return proof::verdict();
}
