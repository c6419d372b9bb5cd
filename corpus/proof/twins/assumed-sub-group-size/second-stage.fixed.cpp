// One sub-group strides over the partial sums, however many there are.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q);
  int *out = sycl::malloc_shared<int>(4, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 4).wait();
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> partial(256, h);
    h.parallel_for(sycl::nd_range<1>(1024, 256), [=](sycl::nd_item<1> it) {
      const sycl::sub_group sg = it.get_sub_group();
      const int lane = sg.get_local_linear_id(), count = sg.get_group_linear_range();
      int sum = sycl::reduce_over_group(sg, in[it.get_global_id(0)], sycl::plus<int>());
      if (lane == 0) partial[sg.get_group_linear_id()] = sum;
      sycl::group_barrier(it.get_group());
      if (sg.get_group_linear_id() != 0) return;
      sum = 0;
      for (int i = lane; i < count; i += sg.get_local_linear_range()) sum += partial[i];
      sum = sycl::reduce_over_group(sg, sum, sycl::plus<int>());
      if (lane == 0) out[it.get_group(0)] = sum;
    });
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 4, [](int group) { return proof::sum_of_samples(group * 256, 256); });
  return proof::verdict();
}
