// Every work-item adds to one total with a plain load and store. The barrier keeps a compiler from making them a
// reduction.
// fails at: all
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(4096, q);
  int *sum = sycl::malloc_shared<int>(1, q);
  proof::fill_with_samples(in, 4096);
  q.fill(sum, 0, 1).wait();
  q.parallel_for(sycl::nd_range<1>(4096, 128), [=](sycl::nd_item<1> it) {
    const int total = sum[0] + in[it.get_global_id(0)];
    sycl::group_barrier(it.get_group());
    sum[0] = total;
  }).wait_and_throw();
  proof::expect("sum", sum[0], proof::sum_of_samples(0, 4096));
  return proof::verdict();
}
