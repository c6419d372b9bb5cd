// The work-items past the end give 0 to a minimum.
// fails at: all
#include <climits>
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(50, q);
  int *out = sycl::malloc_shared<int>(1, q);
  proof::fill_with_samples(in, 50);
  q.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {
    const int i = it.get_global_id(0);
    const int least = sycl::reduce_over_group(it.get_group(), i < 50 ? in[i] : 0, sycl::minimum<int>());
    if (i == 0) *out = least;
  });
  q.wait_and_throw();
  proof::expect("minimum", *out, 1);
  return proof::verdict();
}
