// Every work-item makes the same number of rounds.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int group_sum(const sycl::nd_item<1> &it, int value) {
  return sycl::reduce_over_group(it.get_group(), value, sycl::plus<int>());
}

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(930, q);
  int *out = sycl::malloc_shared<int>(1, q);
  proof::fill_with_samples(in, 930);
  q.fill(out, 0, 1).wait();
  const int n = 930;
  q.parallel_for(sycl::nd_range<1>(128, 128), [=](sycl::nd_item<1> it) {
    int total = 0;
    for (int first = 0; first < n; first += 128) {
      const int i = first + it.get_local_id(0);
      total += group_sum(it, i < n ? in[i] : 0);
    }
    if (it.get_local_id(0) == 0) out[0] = total;
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 1, [=](int) { return proof::sum_of_samples(0, n); });
  return proof::verdict();
}
