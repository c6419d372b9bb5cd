// The kernel has work-groups for its local accessor.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *out = sycl::malloc_shared<int>(64, q);
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int> stage(64, h);
    h.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {
      const int i = it.get_global_id(0);
      stage[i] = 2 * i;
      out[i] = stage[i];
    });
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 64, [](int i) { return 2 * i; });
  return proof::verdict();
}
