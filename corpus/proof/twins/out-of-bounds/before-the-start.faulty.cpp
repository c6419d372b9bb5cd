// The first element is compared with the one before it. Whatever lies there, its trend is not zero.
// fails at: all
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  const int n = 1024;
  int *in = sycl::malloc_shared<int>(n, q);
  int *trend = sycl::malloc_shared<int>(n, q);
  proof::fill_with_samples(in, n);
  q.parallel_for(sycl::nd_range<1>(n, 128), [=](sycl::nd_item<1> it) {
    const int i = it.get_global_id(0);
    trend[i] = in[i] > in[i - 1] ? 1 : -1;
  }).wait_and_throw();
  proof::expect("first", trend[0], 0);
  proof::expect_each("trend", trend + 1, n - 1, [](int i) { return proof::sample(i + 1) > proof::sample(i) ? 1 : -1; });
  return proof::verdict();
}
