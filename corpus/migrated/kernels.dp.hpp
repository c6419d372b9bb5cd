// The steps of a Gaussian kernel smoother over rows of samples.
#pragma once
#include <sycl/sycl.hpp>

#include "reduce.dp.hpp"

#define BLOCK_SIZE 256

// One thread for each sample: its weight, blended with its neighbour's.
inline void weigh(const float *distance, float *weight, int count,
                  const sycl::nd_item<3> &item_ct1, float *tile) {
  int tid = item_ct1.get_local_id(2);
  int i = item_ct1.get_group(2) * item_ct1.get_local_range(2) + tid;
  if (i >= count) return;
  tile[tid] = sycl::native::exp(-0.5f * distance[i] * distance[i]);
  /*
  DPCT1118:0: Check that the whole work-group reaches this group function.
  */
  item_ct1.barrier(sycl::access::fence_space::local_space);
  weight[i] = sycl::mix(tile[tid], tile[tid > 0 ? tid - 1 : 0], 0.75f);
}

// One block for each row: the sum of its weights.
inline void total(const float *weight, float *totals, int columns,
                  const sycl::nd_item<3> &item_ct1) {
  int row = item_ct1.get_group(2);
  float sum = 0.0f;
  for (int j = item_ct1.get_local_id(2); j < columns; j += item_ct1.get_local_range(2))
    sum += weight[row * columns + j];
  sum = warp_sum(sum, item_ct1);
  if (item_ct1.get_local_id(2) == 0) totals[row] = sum;
}

// One warp for each row: scales its weights to a sum of 1.
inline void normalize(float *weight, const float *totals, int rows, int columns,
                      const sycl::nd_item<3> &item_ct1) {
  sycl::sub_group warp = item_ct1.get_sub_group();
  int row = item_ct1.get_group(2) * warp.get_group_linear_range() + warp.get_group_linear_id();
  if (row >= rows) return;
  for (int j = warp.get_local_linear_id(); j < columns; j += warp.get_local_linear_range())
    weight[row * columns + j] /= totals[row];
}

// One thread for each sample: its step up from the first of its pair.
inline void steps(const float *weight, float *step, const sycl::nd_item<3> &item_ct1) {
  int i = item_ct1.get_group(2) * item_ct1.get_local_range(2) + item_ct1.get_local_id(2);
  int first = item_ct1.get_sub_group().get_local_linear_id() & ~1;
  step[i] = weight[i] - sycl::group_broadcast(item_ct1.get_sub_group(), weight[i], first);
}
