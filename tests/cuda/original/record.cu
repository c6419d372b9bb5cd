// Calls what the CUDA model defines, on seeded inputs. Each call fills a row, with an answer for each thread.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuComplex.h>
#include <cub/cub.cuh>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace cg = cooperative_groups;

template <class T> struct Rows {
  T *at;
  int width;
  template <class... A> __device__ void put(A... answers) { ((*at = answers, at += width), ...); }
};

__device__ unsigned seeded(unsigned n) {
  n = (n ^ 61 ^ n >> 16) * 9;
  n = (n ^ n >> 4) * 0x27d4eb2d;
  return n ^ n >> 15;
}

__global__ void integer_calls(long *answers) {
  Rows<long> rows{answers + threadIdx.x, 8};
  unsigned t = threadIdx.x, a = t ? seeded(t) << t >> t % 3 : 0, b = seeded(t + 100), c = seeded(t + 200);
  int i = a, j = b;
  unsigned long long wide = (unsigned long long)a << 29 ^ b * t, other = (unsigned long long)b << 32 | c;
  rows.put(__popc(a), __popcll(wide), __clz(i), __clzll(wide), __ffs(i), __ffsll(wide), __brev(a), __brevll(wide));
  rows.put(__mul24(i, j), __umul24(a, b), __mulhi(i, j), __umulhi(a, b), __umul64hi(wide, other));
  rows.put(__sad(i, j, c), __usad(a, b, c), __funnelshift_l(a, b, c), __funnelshift_r(a, b, c));
  rows.put(__byte_perm(a, b, c & 0x7777), __dp4a(i, j, 5), min(i, j), max(a, b), min(a, j), umin(a, b), abs(j));
  // Halves of both signs are ties.
  float tie = (int)t - 3.5f, x = j / 65536.0f;
  rows.put(__float2int_rn(tie), __float2int_rz(tie), __float2int_rd(tie), __float2int_ru(tie), __float2uint_rn(tie));
  rows.put(__float2ll_rn(x), __double2int_rn(tie), __double2int_rd(x), __double2uint_ru(x), __double2ll_rz(x));
  rows.put(rintf(tie), roundf(tie), nearbyintf(tie), truncf(tie), floorf(tie), ceilf(tie), lroundf(tie), lrintf(tie));
  rows.put((int)(x * 1e9f), (unsigned)x, (int)sqrtf(tie), __half2int_rn(__float2half(tie)));
  rows.put(__float_as_int(x), __float_as_uint(__int2float_rn(j)), __float_as_int(__uint2float_rn(b)));
  rows.put(__double2hiint(x / 3.0), __double2loint(x / 3.0), __double_as_longlong(__hiloint2double(j >> 2, i)));
  rows.put(__half_as_ushort(__float2half(x)), __bfloat16_as_ushort(__float2bfloat16(x)));
  rows.put(__half_as_ushort(__hmul(__float2half(x / 4096), __float2half(tie))));
  rows.put(__float_as_int(__fadd_rn(x, tie)), __float_as_int(__fmul_rn(x, x)), __float_as_int(__fdiv_rn(x, tie)));
  rows.put(__float_as_int(__frcp_rn(x)), __float_as_int(__fsqrt_rn(fabsf(x))), __float_as_int(__double2float_rn(x / 7.0)));
  rows.put(isnan(sqrtf(tie)), isinf(1 / (tie + 0.5f)), isfinite(x), signbit(tie) != 0);
  rows.put(sizeof(float3), sizeof(char3), sizeof(double2), sizeof(int4), sizeof(half2), sizeof(dim3));
}

__global__ void real_calls(double *answers) {
  Rows<double> rows{answers + threadIdx.x, 4};
  float x = seeded(threadIdx.x) % 1000 / 400.0f + 0.3f, y = seeded(threadIdx.x + 50) % 1000 / 250.0f - 2.1f, u = y / 2.2f;
  float none = sqrtf(-x), whole, s, c;
  int exponent;
  rows.put(expf(y), exp2f(y), exp10f(y), expm1f(y), logf(x), log2f(x), log10f(x), log1pf(x), powf(x, y), powf(y, 3));
  rows.put(sinf(y), cosf(y), tanf(u), sinpif(u), cospif(u), asinf(u), acosf(u), atanf(y), atan2f(y, x));
  rows.put(sinhf(y), coshf(y), tanhf(y), asinhf(y), acoshf(x + 1), atanhf(u), erff(y), erfcf(y), normcdff(y));
  rows.put(tgammaf(x), lgammaf(x + 3), sqrtf(x), rsqrtf(x), cbrtf(y), rcbrtf(y), hypotf(x, y), rhypotf(x, y));
  rows.put(fmodf(y, x), remainderf(y, x), copysignf(x, y), fdimf(x, y), ldexpf(y, 3), logbf(y), fmaf(x, y, u));
  rows.put(fminf(none, y), fmaxf(y, none), min(none, y), max(y, none), __saturatef(y), __saturatef(none));
  rows.put(__expf(y), __logf(x + 2), __log2f(x + 2), __powf(x, y), __sinf(x), __cosf(u), __fdividef(x, y), __frsqrt_rn(x));
  rows.put(modff(y, &whole), frexpf(y, &exponent));
  sincosf(y, &s, &c);
  rows.put(whole, exponent, s, c, exp(y / 3.0), log(x / 3.0), sin(y / 3.0), pow(x / 3.0, y / 3.0), erf(y / 3.0));
  half2 pair = __floats2half2_rn(x, y), sum = __hfma2(pair, pair, __hadd2(pair, __float2half2_rn(u)));
  rows.put(__low2float(sum), __high2float(sum), __half2float(__hmax(__low2half(pair), __high2half(pair))));
  rows.put(__low2float(__hgt2(pair, sum)), __bfloat1622float2(__floats2bfloat162_rn(x, y)).y);
  cuFloatComplex p = make_cuFloatComplex(x, y), q = cuCdivf(cuCmulf(p, p), cuConjf(p));
  rows.put(cuCrealf(q), cuCimagf(q), cuCabsf(q));
}

__global__ void group_calls(long *answers) {
  Rows<long> rows{answers + threadIdx.x, 64};
  const unsigned all = 0xffffffff;
  int t = threadIdx.x, v = seeded(t) % 10, out, total;
  rows.put(__shfl_sync(all, t, v + 30), __shfl_sync(all, t, v, 8), __shfl_down_sync(all, t, 5), __shfl_down_sync(all, t, 3, 8));
  rows.put(__shfl_up_sync(all, t, 5), __shfl_up_sync(all, t, 3, 16), __shfl_xor_sync(all, t, 9), __shfl_xor_sync(all, t, 9, 8));
  rows.put(__ballot_sync(all, v > 4) % 997, __any_sync(all, t == 40), __all_sync(all, t != 40), __match_any_sync(all, v) % 997);
  rows.put(__reduce_add_sync(all, v), __reduce_min_sync(all, v + t), __reduce_max_sync(all, v + t));
  rows.put(t % 2 ? __ballot_sync(0xaaaaaaaa, v > 4) % 997 : 0, __syncthreads_count(v > 4), __syncthreads_and(v), __syncthreads_or(t == 9));
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<16> tile = cg::tiled_partition<16>(block);
  rows.put(tile.thread_rank(), tile.meta_group_rank() * 10 + tile.meta_group_size(), tile.shfl(t, 3), tile.shfl_down(t, 2));
  rows.put(tile.shfl_up(t, 2), tile.shfl_xor(t, 5), tile.ballot(v > 4) % 997, tile.any(t == 9), tile.all(t != 9));
  rows.put(cg::reduce(tile, v, cg::plus<int>()), cg::reduce(tile, v + t, cg::less<int>()), cg::reduce(tile, v + t, cg::greater<int>()));
  rows.put(cg::inclusive_scan(tile, v), cg::exclusive_scan(tile, v));

  typedef cub::BlockReduce<int, 64> Reduce;
  typedef cub::BlockScan<int, 64> Scan;
  typedef cub::WarpReduce<int> WarpReduce;
  typedef cub::WarpScan<int> WarpScan;
  __shared__ typename Reduce::TempStorage reducing[3];
  __shared__ typename Scan::TempStorage scanning[3];
  __shared__ typename WarpReduce::TempStorage warp_reducing[2];
  __shared__ typename WarpScan::TempStorage warp_scanning[2];
  int items[2] = {v, t % 3}, scanned[2];
  int sums[4] = {Reduce(reducing[0]).Sum(v), Reduce(reducing[1]).Sum(v, 45), Reduce(reducing[2]).Sum(items),
                 WarpReduce(warp_reducing[t / 32]).Sum(v)};
  // Only the first thread has a reduction's result.
  rows.put(t ? 0 : sums[0], t ? 0 : sums[1], t ? 0 : sums[2], t % 32 ? 0 : sums[3]);
  Scan(scanning[0]).InclusiveSum(v, out);
  rows.put(out);
  Scan(scanning[1]).ExclusiveSum(v, out, total);
  rows.put(out, total);
  Scan(scanning[2]).ExclusiveSum(items, scanned);
  WarpScan(warp_scanning[t / 32]).ExclusiveSum(v, out);
  rows.put(scanned[0], scanned[1], out);
}

__constant__ int table[6];
__device__ int counter = 7;

// Two blocks of 4 by 2 by 2 threads. No answer depends on their order.
__global__ void memory_calls(long *answers, const unsigned char *bytes, int *cells, unsigned *wrapping) {
  extern __shared__ int dynamic[];
  __shared__ int fixed[2][8];
  int t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z), v = seeded(t + 16 * blockIdx.y) % 100;
  Rows<long> rows{answers + t + 16 * blockIdx.y, 32};
  dynamic[t] = fixed[t / 8][t % 8] = v;
  __syncthreads();
  rows.put(dynamic[15 - t], fixed[t % 2][t / 2], table[t % 6], bytes[t], __ldg(bytes + 16), gridDim.y * 10 + blockDim.z);
  atomicAdd(cells, v), atomicSub(cells + 1, v), atomicMin(cells + 2, v - 50), atomicMax(cells + 3, v);
  atomicAnd(cells + 4, v | 64), atomicOr(cells + 5, v & 42), atomicXor(cells + 6, v), atomicCAS(cells + 7, 0, 9);
  atomicInc(wrapping, 4), atomicDec(wrapping + 1, 6), atomicAdd(&counter, 2);
}

__global__ void gather(long *answers, const int *cells, const unsigned *wrapping) {
  int t = threadIdx.x;
  answers[t] = t < 8 ? cells[t] : t < 10 ? wrapping[t - 8] : counter;
}

void record(long *integers, double *reals, long *groups, long *memory) {
  integer_calls<<<1, 8>>>(integers);
  real_calls<<<1, 4>>>(reals);
  group_calls<<<1, 64>>>(groups);

  const int entries[4] = {3, 1, 4, 1};
  const unsigned char rows[2][5] = {{1, 2, 3, 4, 5}, {6, 7, 8, 9, 10}};
  unsigned char *bytes;
  int *cells;
  unsigned *wrapping;
  cudaMalloc(&bytes, 32);
  cudaMalloc(&cells, 8 * sizeof(int));
  cudaMalloc(&wrapping, 2 * sizeof(unsigned));
  cudaMemset(bytes, 0x1ab, 32);
  cudaMemset(cells, 0, 8 * sizeof(int));
  cudaMemset(cells + 4, 0xff, sizeof(int));
  cudaMemset(wrapping, 0, 2 * sizeof(unsigned));
  cudaMemcpy2D(bytes + 1, 8, rows, 5, 3, 2, cudaMemcpyHostToDevice);
  cudaMemcpyToSymbol(table, entries, sizeof entries, sizeof(int));
  memory_calls<<<dim3(1, 2), dim3(4, 2, 2), 16 * sizeof(int)>>>(memory + 11, bytes, cells, wrapping);
  gather<<<1, 11>>>(memory, cells, wrapping);
}
