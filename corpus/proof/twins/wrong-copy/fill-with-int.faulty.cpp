// `fill` takes its type from the value, so an `int` zero clears half of the doubles.
// fails at: all
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q{sycl::property::queue::in_order{}};
  double *cells = sycl::malloc_shared<double>(1024, q);
  proof::fill_with_samples(cells, 1024);
  q.fill(cells, 0, 1024).wait();
  proof::expect_each("cells", cells, 1024, [](int) { return 0; });
  return proof::verdict();
}
