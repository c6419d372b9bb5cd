// Sums runs of 32 over a work-group of that size.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q);
  int *out = sycl::malloc_shared<int>(32, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 32).wait();
  q.parallel_for(sycl::nd_range<1>(1024, 32), [=](sycl::nd_item<1> it) {
    const int sum = sycl::reduce_over_group(it.get_group(), in[it.get_global_id(0)], sycl::plus<int>());
    if (it.get_group().leader()) out[it.get_group(0)] = sum;
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 32, [](int run) { return proof::sum_of_samples(run * 32, 32); });
  return proof::verdict();
}
