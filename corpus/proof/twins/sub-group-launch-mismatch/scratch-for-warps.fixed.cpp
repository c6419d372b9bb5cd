// Local memory has a slot for each work-item, which is enough for the narrowest sub-groups.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q);
  int *out = sycl::malloc_shared<int>(2, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 2).wait();
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> sums(1024, h), maxima(1024, h);
    h.parallel_for(sycl::nd_range<1>(1024, 1024), [=](sycl::nd_item<1> it) {
      const sycl::sub_group sg = it.get_sub_group();
      const int sum = sycl::reduce_over_group(sg, in[it.get_global_id(0)], sycl::plus<int>());
      const int maximum = sycl::reduce_over_group(sg, in[it.get_global_id(0)], sycl::maximum<int>());
      if (sg.leader()) {
        sums[sg.get_group_linear_id()] = sum;
        maxima[sg.get_group_linear_id()] = maximum;
      }
      sycl::group_barrier(it.get_group());
      if (it.get_local_id(0) != 0) return;
      for (unsigned i = 0; i < sg.get_group_linear_range(); ++i) {
        out[0] += sums[i];
        out[1] = sycl::max(out[1], maxima[i]);
      }
    });
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 2, [](int i) { return i == 0 ? proof::sum_of_samples(0, 1024) : 251; });
  return proof::verdict();
}
