// The position starts as the row's fallback.
#include <sycl/sycl.hpp>

#include <cmath>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  const int rows = 256, columns = 8;
  float *scores = sycl::malloc_shared<float>(rows * columns, q);
  int *out = sycl::malloc_shared<int>(rows, q);
  for (int row = 0; row < rows; ++row) {
    out[row] = -1000 - row;
    for (int column = 0; column < columns; ++column) scores[row * columns + column] = row % 2 ? -INFINITY : column;
  }
  q.parallel_for(sycl::nd_range<1>(rows, 64), [=](sycl::nd_item<1> it) {
    const int row = it.get_global_id(0);
    float best = -INFINITY;
    int where = out[row];
    for (int column = 0; column < columns; ++column) {
      const float score = scores[row * columns + column];
      if (score > best) {
        best = score;
        where = column;
      }
    }
    out[row] = where;
  }).wait_and_throw();
  proof::expect_each("out", out, rows, [](int row) { return row % 2 ? -1000 - row : columns - 1; });
  return proof::verdict();
}
