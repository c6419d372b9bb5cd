// All lanes take part, and those with an even value add zero.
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
    const int value = in[it.get_global_id(0)];
    const int largest = sycl::reduce_over_group(sg, value % 2 == 1 ? value : 0, sycl::maximum<int>());
    sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(out[0]).fetch_max(largest);
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 1, [](int) { return 251; });
  return proof::verdict();
}
