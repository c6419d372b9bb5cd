// The kernel asks for the dimension that it has.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *out = sycl::malloc_shared<int>(256, q);
  q.parallel_for(sycl::nd_range<1>(256, 64), [=](sycl::nd_item<1> it) {
    out[it.get_global_id(0)] = it.get_local_range(0);
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 256, [](int) { return 64; });
  return proof::verdict();
}
