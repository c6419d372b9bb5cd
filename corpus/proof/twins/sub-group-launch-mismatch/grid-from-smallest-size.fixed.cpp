// The sub-groups stride over the rows, so any grid covers them.
#include <algorithm>
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(25600, q);
  int *out = sycl::malloc_shared<int>(256, q);
  proof::fill_with_samples(in, 25600);
  q.fill(out, 0, 256).wait();
  const int rows = 256, columns = 100;
  const auto sizes = q.get_device().get_info<sycl::info::device::sub_group_sizes>();
  const int rows_per_group = 128 / *std::min_element(sizes.begin(), sizes.end());
  const int groups = (rows + rows_per_group - 1) / rows_per_group;
  q.parallel_for(sycl::nd_range<1>(groups * 128, 128), [=](sycl::nd_item<1> it) {
    const sycl::sub_group sg = it.get_sub_group();
    const int first = it.get_group(0) * sg.get_group_linear_range() + sg.get_group_linear_id();
    for (int row = first; row < rows; row += it.get_group_range(0) * sg.get_group_linear_range()) {
      int sum = 0;
      for (int c = sg.get_local_linear_id(); c < columns; c += sg.get_local_linear_range())
        sum += in[row * columns + c];
      sum = sycl::reduce_over_group(sg, sum, sycl::plus<int>());
      if (sg.leader()) out[row] = sum;
    }
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 256, [=](int row) { return proof::sum_of_samples(row * columns, columns); });
  return proof::verdict();
}
