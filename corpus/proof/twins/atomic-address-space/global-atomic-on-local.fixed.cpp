// The helper takes an address in any memory, as `atomicAdd` does.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

void atomic_add(int *address, int value) {
  sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device,
                   sycl::access::address_space::generic_space>(*address) += value;
}

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q);
  int *out = sycl::malloc_shared<int>(1, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 1).wait();
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> sum(1, h);
    h.parallel_for(sycl::nd_range<1>(1024, 128), [=](sycl::nd_item<1> it) {
      if (it.get_local_id(0) == 0) sum[0] = 0;
      sycl::group_barrier(it.get_group());
      atomic_add(&sum[0], in[it.get_global_id(0)]);
      sycl::group_barrier(it.get_group());
      if (it.get_local_id(0) == 0) atomic_add(out, sum[0]);
    });
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 1, [](int) { return proof::sum_of_samples(0, 1024); });
  return proof::verdict();
}
