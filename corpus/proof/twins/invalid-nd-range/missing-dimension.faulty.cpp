// A launch of one dimension is asked for the size of CUDA's x, which it has as dimension 0.
// fails at: none
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *out = sycl::malloc_shared<int>(256, q);
  q.parallel_for(sycl::nd_range<1>(256, 64), [=](sycl::nd_item<1> it) {
    out[it.get_global_id(0)] = it.get_local_range(2);
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 256, [](int) { return 64; });
  return proof::verdict();
}
