// Reductions shared by the kernels.
#pragma once
#include <sycl/sycl.hpp>

#define WARP_SIZE 32

// Every lane gets the sum over its warp.
inline float warp_sum(float value, const sycl::nd_item<3> &item_ct1) {
  for (int offset = WARP_SIZE / 2; offset > 0; offset /= 2)
    value += sycl::permute_group_by_xor(item_ct1.get_sub_group(), value, offset);
  return value;
}
