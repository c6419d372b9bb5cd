// Prints port/answers.h on a real GPU: nvcc -std=c++17 -arch=native -run print.cu > port/answers.h
#include <cstdio>
#include <cstring>

#include "original/record.cu"

const int ROOM = 8192, UNWRITTEN = 0x5a;

template <class T> T *allocate() {
  T *answers;
  cudaMalloc(&answers, ROOM * sizeof(T));
  cudaMemset(answers, UNWRITTEN, ROOM * sizeof(T));
  return answers;
}

template <class T> void print(const char *declaration, const char *format, const T *answers, int width) {
  static T copy[ROOM];
  cudaMemcpy(copy, answers, sizeof copy, cudaMemcpyDeviceToHost);
  printf("const %s[] = {", declaration);
  for (int i = 0; memcmp(copy + i, copy + ROOM - 1, sizeof(T)); i++) {
    printf(i % width ? "" : "\n  ");
    printf(format, copy[i]);
  }
  printf("\n};\n");
}

int main() {
  long *integers = allocate<long>(), *groups = allocate<long>(), *memory = allocate<long>();
  double *reals = allocate<double>();
  cudaDeviceProp device;
  record(integers, reals, groups, memory);
  if (cudaDeviceSynchronize() || cudaGetDeviceProperties(&device, 0)) return 1;
  printf("// What original/record.cu gives on an %s with CUDA %d. print.cu writes this file.\n", device.name, CUDART_VERSION / 1000);
  print("long INTEGERS", "%ld,", integers, 8);
  print("double REALS", "%.17g,", reals, 4);
  print("long GROUPS", "%ld,", groups, 32);
  print("long MEMORY", "%ld,", memory, 32);
}
