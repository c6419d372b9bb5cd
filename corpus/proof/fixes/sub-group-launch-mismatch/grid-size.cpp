// A softmax with a sub-group for each row, on a grid that is sized for the first sub-group size in the device's list.
// fails at: 8 16 32 64
#include <cmath>
#include <sycl/sycl.hpp>

#include "../../check.hpp"

void softmax(const float *in, float *out, int rows, int columns, const sycl::nd_item<1> &it) {
  const sycl::sub_group sg = it.get_sub_group();
  const int row = it.get_group(0) * sg.get_group_linear_range() + sg.get_group_linear_id();
  const int lane = sg.get_local_linear_id(), lanes = sg.get_local_linear_range();
  if (row >= rows) return;
  float sum = 0;
  for (int c = lane; c < columns; c += lanes) sum += sycl::exp(in[row * columns + c] / 64);
  sum = sycl::reduce_over_group(sg, sum, sycl::plus<float>());
  for (int c = lane; c < columns; c += lanes) out[row * columns + c] = sycl::exp(in[row * columns + c] / 64) / sum;
}

int main() {
  sycl::queue q;
  const int rows = 250, columns = 70, block = 256;
  float *in = sycl::malloc_shared<float>(rows * columns, q), *out = sycl::malloc_shared<float>(rows * columns, q);
  proof::fill_with_samples(in, rows * columns);
  q.fill(out, 0.0f, rows * columns).wait();
  const auto sizes = q.get_device().get_info<sycl::info::device::sub_group_sizes>();
  const int width = sizes.front();
  const int groups = (rows + block / width - 1) / (block / width);
  q.parallel_for(sycl::nd_range<1>(groups * block, block),
                 [=](sycl::nd_item<1> it) { softmax(in, out, rows, columns, it); });
  q.wait_and_throw();
  for (int row = 0; row < rows; ++row) {
    const auto weight = [=](int c) { return std::exp(in[row * columns + c] / 64.0); };
    double sum = 0;
    for (int c = 0; c < columns; ++c) sum += weight(c);
    proof::expect_each("out", out + row * columns, columns, [=](int c) { return weight(c) / sum; }, 2e-6);
  }
  return proof::verdict();
}
