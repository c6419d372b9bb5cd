#include "../../../check.hpp"

__global__ void quantize(int *levels) { levels[threadIdx.x] = __float2int_rn(threadIdx.x + 0.5f); }

int main() {
  int *levels;
  cudaMallocManaged(&levels, 64 * sizeof(int));
  quantize<<<1, 64>>>(levels);
  cudaDeviceSynchronize();
  proof::expect_each("level", levels, 64, [](int i) { return i + i % 2; });
  return proof::verdict();
}
