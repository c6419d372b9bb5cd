// The steps of a Gaussian kernel smoother over rows of samples.
#pragma once

#include "reduce.cuh"

#define BLOCK_SIZE 256

// One thread for each sample: its weight, blended with its neighbour's.
__global__ void weigh(const float *distance, float *weight, int count) {
  __shared__ float tile[BLOCK_SIZE];
  int tid = threadIdx.x;
  int i = blockIdx.x * blockDim.x + tid;
  if (i >= count) return;
  tile[tid] = expf(-0.5f * distance[i] * distance[i]);
  __syncthreads();
  weight[i] = 0.75f * tile[tid] + 0.25f * tile[tid > 0 ? tid - 1 : 0];
}

// One block for each row: the sum of its weights.
__global__ void total(const float *weight, float *totals, int columns) {
  int row = blockIdx.x;
  float sum = 0.0f;
  for (int j = threadIdx.x; j < columns; j += blockDim.x)
    sum += weight[row * columns + j];
  sum = warp_sum(sum);
  if (threadIdx.x == 0) totals[row] = sum;
}

// One warp for each row: scales its weights to a sum of 1.
__global__ void normalize(float *weight, const float *totals, int rows, int columns) {
  int row = blockIdx.x * (blockDim.x / WARP_SIZE) + threadIdx.x / WARP_SIZE;
  if (row >= rows) return;
  for (int j = threadIdx.x % WARP_SIZE; j < columns; j += WARP_SIZE)
    weight[row * columns + j] /= totals[row];
}

// One thread for each sample: its step up from the first of its pair.
__global__ void steps(const float *weight, float *step) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int first = threadIdx.x % WARP_SIZE & ~1;
  step[i] = weight[i] - __shfl_sync(0xffffffff, weight[i], first);
}
