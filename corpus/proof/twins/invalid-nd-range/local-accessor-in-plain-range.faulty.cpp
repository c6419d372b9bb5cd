// A kernel over a plain range uses a local accessor.
// fails at: all
// saying: local accessor must not be used
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *out = sycl::malloc_shared<int>(64, q);
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int> stage(64, h);
    h.parallel_for(sycl::range<1>(64), [=](sycl::item<1> it) {
      const int i = it.get_id(0);
      stage[i] = 2 * i;
      out[i] = stage[i];
    });
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 64, [](int i) { return 2 * i; });
  return proof::verdict();
}
