// Turns rows of distances into smoothing weights.
#include <cstdio>
#include <vector>

#include "kernels.cuh"

int main() {
  const int rows = 1000, columns = 300, count = rows * columns;
  const int blocks = (count + BLOCK_SIZE - 1) / BLOCK_SIZE, padded = blocks * BLOCK_SIZE;

  std::vector<float> host(count);
  for (int i = 0; i < count; i++) host[i] = 0.01f * (i % columns);

  float *distance, *weight, *step, *totals;
  cudaMalloc(&distance, count * sizeof(float));
  cudaMalloc(&weight, padded * sizeof(float));
  cudaMalloc(&step, padded * sizeof(float));
  cudaMalloc(&totals, rows * sizeof(float));
  cudaMemcpy(distance, host.data(), count * sizeof(float), cudaMemcpyHostToDevice);
  cudaMemset(weight, 0, padded * sizeof(float));

  const int rows_per_block = BLOCK_SIZE / WARP_SIZE;
  weigh<<<blocks, BLOCK_SIZE>>>(distance, weight, count);
  total<<<rows, WARP_SIZE>>>(weight, totals, columns);
  normalize<<<(rows + rows_per_block - 1) / rows_per_block, BLOCK_SIZE>>>(weight, totals, rows, columns);
  steps<<<blocks, BLOCK_SIZE>>>(weight, step);

  cudaMemcpy(host.data(), step, count * sizeof(float), cudaMemcpyDeviceToHost);
  printf("last step: %g\n", host[count - 1]);
  for (float *memory : {distance, weight, step, totals}) cudaFree(memory);
  return 0;
}
