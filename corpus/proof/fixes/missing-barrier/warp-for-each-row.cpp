// Each row has a warp, and the last work-group has rows to spare. Only the work-items with a row know its loop's bounds.
// fails at: 4 8 16 64
#include <sycl/sycl.hpp>

#include "../../check.hpp"

void row_sums(const int *in, const int *starts, int *out, int rows, int *partial, const sycl::nd_item<1> &it) {
  const int t = it.get_local_id(0), lane = t % 32;
  const int row = it.get_global_id(0) / 32;
  if (row < rows) {
    const int first = starts[row];
    int sum = 0;
    for (int i = first + lane; i < starts[row + 1]; i += 32) sum += in[i];
    partial[t] = sum;
    int half = 16;
    while (half > 0) {
      if (lane < half) partial[t] += partial[t + half];
      half /= 2;
    }
    if (lane == 0) out[row] = partial[t] + first;
  }
}

int main() {
  sycl::queue q;
  const int rows = 7;
  int *in = sycl::malloc_shared<int>(700, q), *out = sycl::malloc_shared<int>(rows, q);
  int *starts = sycl::malloc_shared<int>(rows + 1, q);
  proof::fill_with_samples(in, 700);
  for (int row = 0; row <= rows; ++row) starts[row] = row * 100;
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> partial(128, h);
    h.parallel_for(sycl::nd_range<1>(256, 128), [=](sycl::nd_item<1> it) { row_sums(in, starts, out, rows, &partial[0], it); });
  });
  q.wait_and_throw();
  proof::expect_each("out", out, rows, [](int row) { return proof::sum_of_samples(row * 100, 100) + row * 100; });
  return proof::verdict();
}
