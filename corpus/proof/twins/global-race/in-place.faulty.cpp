// A stencil reads its neighbours from the array that it writes.
// fails at: all
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(4098, q);
  int *out = in;
  proof::fill_with_samples(in, 4098);
  q.parallel_for(sycl::nd_range<1>(4096, 128), [=](sycl::nd_item<1> it) {
    const int i = it.get_global_id(0) + 1;
    out[i] = in[i - 1] + in[i + 1];
  }).wait_and_throw();
  proof::expect_each("out", out + 1, 4096, [](int i) { return proof::sample(i) + proof::sample(i + 2); });
  return proof::verdict();
}
