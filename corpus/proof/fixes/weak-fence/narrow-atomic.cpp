// Every work-group adds to one total, with an atomic that is only for its own members.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q), *total = sycl::malloc_shared<int>(1, q);
  proof::fill_with_samples(in, 1024);
  *total = 0;
  q.parallel_for(sycl::nd_range<1>(1024, 64), [=](sycl::nd_item<1> it) {
    sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::work_group> sum(*total);
    sum.fetch_add(in[it.get_global_id(0)]);
  });
  q.wait_and_throw();
  proof::expect("total", *total, proof::sum_of_samples(0, 1024));
  return proof::verdict();
}
