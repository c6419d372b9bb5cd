// A `dim3` is in x, y, z order and a range in z, y, x. No two extents are equal, so a swap shows.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>

#include "../../check.hpp"

void record_shape(sycl::queue &q, dpct::dim3 grid, dpct::dim3 block, int *shape) {
  q.parallel_for(sycl::nd_range<3>(grid * block, block), [=](sycl::nd_item<3> item_ct1) {
    if (item_ct1.get_global_linear_id() != 0) return;
    for (int axis = 0; axis < 3; ++axis) {
      shape[axis] = item_ct1.get_group_range(2 - axis);
      shape[3 + axis] = item_ct1.get_local_range(2 - axis);
    }
  });
  q.wait_and_throw();
}

void expect_shape(const char *what, const int *shape, const int (&want)[6]) {
  proof::expect_each(what, shape, 6, [&](int i) { return want[i]; });
}

int main() {
  sycl::queue q;
  int *shape = sycl::malloc_shared<int>(6, q);
  dpct::dim3 block(16, 4, 2);
  dpct::dim3 grid((100 + block.x - 1) / block.x, 20 / block.y, 3);
  record_shape(q, grid, block, shape);
  expect_shape("three extents", shape, {7, 5, 3, 16, 4, 2});

  record_shape(q, dpct::dim3(9, 6), dpct::dim3(64), shape);
  expect_shape("padded with ones", shape, {9, 6, 1, 64, 1, 1});

  dpct::dim3 assigned;
  assigned.x = 11;
  assigned.z = grid.y;
  record_shape(q, assigned, block, shape);
  expect_shape("assigned", shape, {11, 1, 5, 16, 4, 2});
  return proof::verdict();
}
