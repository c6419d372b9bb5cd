__global__ void decay(const float *time, float *level) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  level[i] = expf(-time[i]);
}
