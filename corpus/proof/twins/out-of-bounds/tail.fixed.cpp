// The padding work-items of the last work-group do nothing.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  const int n = 1000;
  int *in = sycl::malloc_shared<int>(n, q);
  int *odd = sycl::malloc_shared<int>(1, q);
  proof::fill_with_samples(in, n);
  q.fill(odd, 0, 1).wait();
  q.parallel_for(sycl::nd_range<1>(1024, 128), [=](sycl::nd_item<1> it) {
    const int i = it.get_global_id(0);
    sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device> total(odd[0]);
    if (i < n) total += 1 + (in[i] & 1);
  }).wait_and_throw();
  int want = 0;
  for (int i = 0; i < n; ++i) want += 1 + (proof::sample(i) & 1);
  proof::expect("total", odd[0], want);
  return proof::verdict();
}
