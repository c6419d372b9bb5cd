// The original in `cuda` rounds ties to even, and this rounds them away from zero.
// fails at: all
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *levels = sycl::malloc_shared<int>(64, q);
  q.parallel_for(sycl::range<1>(64), [=](sycl::id<1> i) { levels[i] = sycl::round(i[0] + 0.5f); });
  q.wait_and_throw();
  proof::expect_each("level", levels, 64, [](int i) { return i + i % 2; });
  return proof::verdict();
}
