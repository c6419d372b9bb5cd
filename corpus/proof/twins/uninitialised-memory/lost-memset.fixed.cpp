// The counts are cleared first.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q{sycl::property::queue::in_order{}};
  int *earlier = sycl::malloc_shared<int>(1024, q);
  proof::fill_with_samples(earlier, 1024);
  sycl::free(earlier, q);
  int *counts = sycl::malloc_shared<int>(1024, q);
  q.memset(counts, 0, 1024 * sizeof(int));
  q.parallel_for(sycl::range<1>(1024), [=](sycl::id<1> i) { counts[i] += 1; }).wait();
  proof::expect_each("counts", counts, 1024, [](int) { return 1; });
  return proof::verdict();
}
