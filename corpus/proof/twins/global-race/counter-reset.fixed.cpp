// The counters are reset before the launch.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

using Counter = sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>;

int main() {
  sycl::queue q;
  constexpr int groups = 4096;
  int *counts = sycl::malloc_shared<int>(2, q);
  q.fill(counts, 0, 2).wait();
  q.parallel_for(sycl::nd_range<1>(groups * 64, 64), [=](sycl::nd_item<1> it) {
    if (it.get_local_id(0) == 0) {
      Counter(counts[0]).fetch_add(1);
      Counter(counts[1]).fetch_add(1);
    }
  }).wait_and_throw();
  proof::expect_each("counts", counts, 2, [](int) { return groups; });
  return proof::verdict();
}
