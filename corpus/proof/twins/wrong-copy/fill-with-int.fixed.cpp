// The value is a double, as the elements are.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q{sycl::property::queue::in_order{}};
  double *cells = sycl::malloc_shared<double>(1024, q);
  proof::fill_with_samples(cells, 1024);
  q.fill(cells, 0.0, 1024).wait();
  proof::expect_each("cells", cells, 1024, [](int) { return 0; });
  return proof::verdict();
}
