// Three ways to give each row a warp of 32. Wider sub-groups are fewer, so the last rows get none.
// fails at: 64
#include <sycl/sycl.hpp>

#include "../../check.hpp"

#define BLOCK 128

constexpr int rows = 101, columns = 70;

void sum_row(const int *in, int *out, const sycl::nd_item<1> &it) {
  const sycl::sub_group sg = it.get_sub_group();
  const int row = it.get_group(0) * sg.get_group_linear_range() + sg.get_group_linear_id();
  if (row >= rows) return;
  int sum = 0;
  for (int c = sg.get_local_linear_id(); c < columns; c += sg.get_local_linear_range()) sum += in[row * columns + c];
  sum = sycl::reduce_over_group(sg, sum, sycl::plus<int>());
  if (sg.leader()) out[row] = sum;
}

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(rows * columns, q), *out = sycl::malloc_shared<int>(3 * rows, q);
  proof::fill_with_samples(in, rows * columns);
  q.fill(out, 0, 3 * rows).wait();

  const int groups = (rows + BLOCK / 32 - 1) / (BLOCK / 32);
  q.parallel_for(sycl::nd_range<1>(groups * BLOCK, BLOCK), [=](sycl::nd_item<1> it) { sum_row(in, out, it); });

  const int threads = (rows * 32 + BLOCK - 1) / BLOCK * BLOCK;
  q.parallel_for(sycl::nd_range<1>(threads, BLOCK), [=](sycl::nd_item<1> it) { sum_row(in, out + rows, it); });

  const int warps = BLOCK / 32, blocks = rows / warps + (rows % warps != 0);
  q.parallel_for(sycl::nd_range<1>(blocks * BLOCK, BLOCK),
                 [=](sycl::nd_item<1> it) { sum_row(in, out + 2 * rows, it); });

  q.wait_and_throw();
  proof::expect_each("sum", out, 3 * rows, [](int i) { return proof::sum_of_samples(i % rows * columns, columns); });
  return proof::verdict();
}
