// The second kernel depends on the first.
#include <sycl/sycl.hpp>

#include "../../check.hpp"
#include "../../delay.hpp"

int main() {
  sycl::queue q;
  int *middle = sycl::malloc_device<int>(1024, q);
  int *out = sycl::malloc_shared<int>(1024, q);
  q.fill(middle, 0, 1024).wait();
  const auto produce = [=](sycl::id<1> i) { middle[i] = i + 1; };
  const auto consume = [=](sycl::id<1> i) { out[i] = 2 * middle[i]; };
  const sycl::event produced = q.parallel_for(sycl::range<1>(1024), proof::delay(q), produce);
  q.parallel_for(sycl::range<1>(1024), produced, consume);
  q.wait_and_throw();
  proof::expect_each("out", out, 1024, [](int i) { return 2 * (i + 1); });
  return proof::verdict();
}
