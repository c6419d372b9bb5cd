// A helper with a barrier and a result, and two reductions, all under a test of the bounds.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int first_of_group(int own, int *slot, const sycl::nd_item<1> &it) {
  if (it.get_local_id(0) == 0) *slot = own;
  sycl::group_barrier(it.get_group());
  return *slot;
}

int main() {
  sycl::queue q;
  const int n = 100;
  int *in = sycl::malloc_shared<int>(n, q), *out = sycl::malloc_shared<int>(3 * n, q);
  proof::fill_with_samples(in, n);
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> slot(1, h);
    h.parallel_for(sycl::nd_range<1>(128, 64), [=](sycl::nd_item<1> it) {
      const int i = it.get_global_id(0);
      if (i < n) {
        const int own = in[i];
        out[i] = first_of_group(own, &slot[0], it);
        out[n + i] = sycl::reduce_over_group(it.get_group(), in[i], sycl::plus<int>());
        const int least = sycl::reduce_over_group(it.get_group(), own + 1000, sycl::minimum<>());
        out[2 * n + i] = least > 1000;
      }
    });
  });
  q.wait_and_throw();
  proof::expect_each("first", out, n, [](int i) { return proof::sample(i / 64 * 64); });
  proof::expect_each("sum", out + n, n, [](int i) { return i < 64 ? proof::sum_of_samples(0, 64) : proof::sum_of_samples(64, n - 64); });
  proof::expect_each("least", out + 2 * n, n, [](int) { return 1; });
  return proof::verdict();
}
