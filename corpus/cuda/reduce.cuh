// Reductions shared by the kernels.
#pragma once

#define WARP_SIZE 32

// Every lane gets the sum over its warp.
__device__ inline float warp_sum(float value) {
  for (int offset = WARP_SIZE / 2; offset > 0; offset /= 2)
    value += __shfl_xor_sync(0xffffffff, value, offset);
  return value;
}
