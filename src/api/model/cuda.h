// CUDA's runtime and device functions. Every command runs at once, which is one order that streams allow.

#define VECTORS(name, T) \
  struct name##1 { T x; }; \
  struct name##2 { T x, y; }; \
  struct name##3 { T x, y, z; }; \
  struct name##4 { T x, y, z, w; }; \
  name##2 make_##name##2(T x, T y) { return {x, y}; } \
  name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; } \
  name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTORS(char, int8_t) VECTORS(uchar, uint8_t) VECTORS(short, short) VECTORS(ushort, uint16_t) VECTORS(int, int)
VECTORS(uint, unsigned) VECTORS(long, long) VECTORS(ulong, size_t) VECTORS(longlong, long) VECTORS(ulonglong, size_t)
VECTORS(float, float) VECTORS(double, double)

// Launches.
uint3 __as_uint3(dim3 d) { return {d.x, d.y, d.z}; }
dim3 __three(int first) { return dim3(__query(first), __query(first + 1), __query(first + 2)); }
dim3 __get_threadIdx() { return __three(__LOCAL_ID); }
dim3 __get_blockIdx() { return __three(__GROUP_ID); }
dim3 __get_blockDim() { return __three(__LOCAL_RANGE); }
dim3 __get_gridDim() { return __three(__GROUP_RANGE); }
int __get_warpSize() { return 32; }
template <class F, class... A> void __launch(dim3 grid, dim3 block, size_t bytes, F kernel, A... a) {
  __begin(grid.x, grid.y, grid.z, block.x, block.y, block.z, bytes);
  while (__next_group()) kernel(a...);
  __end();
}

// The runtime.
enum cudaError_t { cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation };
typedef cudaError_t cudaError;
enum cudaMemcpyKind { cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault };
struct CUstream_st {};
typedef CUstream_st *cudaStream_t, *cudaEvent_t;
template <class F> cudaError_t cudaLaunchKernel(F kernel, dim3 grid, dim3 block, void **arguments, size_t bytes = 0, cudaStream_t = 0) {
  __launch_packed(grid, block, bytes, kernel, arguments);
  return cudaSuccess;
}
template <class... A> cudaError_t cudaLaunchCooperativeKernel(A... a) { return cudaLaunchKernel(a...); }
#define NOTHING(name) template <class... A> cudaError_t name(A &&...) { return cudaSuccess; }
NOTHING(cudaFree) NOTHING(cudaFreeHost) NOTHING(cudaFreeAsync) NOTHING(cudaDeviceSynchronize) NOTHING(cudaThreadSynchronize)
NOTHING(cudaGetLastError) NOTHING(cudaPeekAtLastError) NOTHING(cudaSetDevice) NOTHING(cudaDeviceReset)
NOTHING(cudaStreamSynchronize) NOTHING(cudaStreamDestroy) NOTHING(cudaStreamWaitEvent) NOTHING(cudaEventRecord)
NOTHING(cudaEventSynchronize) NOTHING(cudaEventDestroy) NOTHING(cudaFuncSetAttribute) NOTHING(cudaFuncSetCacheConfig)
NOTHING(cudaDeviceSetCacheConfig) NOTHING(cudaDeviceSetSharedMemConfig) NOTHING(cudaDeviceSetLimit) NOTHING(cudaSetDeviceFlags)
NOTHING(cudaMemPrefetchAsync) NOTHING(cudaMemAdvise) NOTHING(cudaHostRegister) NOTHING(cudaHostUnregister)
NOTHING(cudaProfilerStart) NOTHING(cudaProfilerStop)
#define HANDLE(name) template <class T, class... A> cudaError_t name(T *made, A...) { *made = 0; return cudaSuccess; }
HANDLE(cudaStreamCreateWithPriority) HANDLE(cudaStreamCreate) HANDLE(cudaStreamCreateWithFlags) HANDLE(cudaEventCreate) HANDLE(cudaEventCreateWithFlags) HANDLE(cudaGetDevice)
#define ALLOCATE(name, space) \
  template <class T, class... A> cudaError_t name(T **p, size_t n, A...) { *p = (T *)__allocate(n, space); return cudaSuccess; }
ALLOCATE(cudaMalloc, 1) ALLOCATE(cudaMallocManaged, 1) ALLOCATE(cudaMallocAsync, 1) ALLOCATE(cudaMallocHost, 0) ALLOCATE(cudaHostAlloc, 0)
template <class T> cudaError_t cudaMallocPitch(T **p, size_t *pitch, size_t width, size_t height) {
  *pitch = (width + 511) / 512 * 512;
  return cudaMalloc(p, *pitch * height);
}
template <class T> cudaError_t cudaHostGetDevicePointer(T **p, void *host, unsigned) { *p = (T *)host; return cudaSuccess; }
const char *cudaGetErrorString(cudaError_t) { return ""; }
const char *cudaGetErrorName(cudaError_t) { return ""; }
cudaError_t cudaGetDeviceCount(int *count) { *count = 1; return cudaSuccess; }
cudaError_t cudaEventElapsedTime(float *time, cudaEvent_t, cudaEvent_t) { *time = __unknown(); return cudaSuccess; }
#define COPIES(suffix) \
  template <class... A> cudaError_t cudaMemcpy##suffix(void *to, const void *from, size_t n, A...) { __copy(to, from, n); return cudaSuccess; } \
  template <class... A> cudaError_t cudaMemset##suffix(void *to, int byte, size_t n, A...) { __set(to, byte, n); return cudaSuccess; } \
  template <class T, class... A> cudaError_t cudaMemcpyToSymbol##suffix(T &symbol, const void *from, size_t n, size_t offset = 0, A...) { \
    return cudaMemcpy((char *)&symbol + offset, from, n); \
  } \
  template <class T, class... A> cudaError_t cudaMemcpyFromSymbol##suffix(void *to, T &symbol, size_t n, size_t offset = 0, A...) { \
    return cudaMemcpy(to, (char *)&symbol + offset, n); \
  } \
  template <class... A> cudaError_t cudaMemcpy2D##suffix(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, A...) { \
    __copy_rows(to, to_pitch, from, from_pitch, width, height); \
    return cudaSuccess; \
  }
COPIES() COPIES(Async)
template <class P, class T> cudaError_t cudaGetSymbolAddress(P **p, T &symbol) { *p = (P *)&symbol; return cudaSuccess; }
// The same small device as SYCL's model has.
struct cudaDeviceProp {
  const char *name = "device";
  int major = 8, minor = 0, warpSize = 32, multiProcessorCount = 4, maxThreadsPerBlock = 1024, maxThreadsPerMultiProcessor = 2048;
  int maxThreadsDim[3] = {1024, 1024, 64}, maxGridSize[3] = {2147483647, 65535, 65535};
  int clockRate = 1000000;
  size_t totalGlobalMem = 1L << 34, sharedMemPerBlock = 49152;
};
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) { *properties = cudaDeviceProp(); return cudaSuccess; }
// Each has the value of its answer.
enum cudaDeviceAttr {
  cudaDevAttrMultiProcessorCount = 4, cudaDevAttrWarpSize = 32, cudaDevAttrMaxThreadsPerBlock = 1024, cudaDevAttrMaxBlockDimX = 1024,
  cudaDevAttrMaxSharedMemoryPerBlock = 49152, cudaDevAttrMaxSharedMemoryPerBlockOptin = 49152, cudaDevAttrMaxThreadsPerMultiProcessor = 2048,
  cudaDevAttrClockRate = 1000000, cudaDevAttrComputeCapabilityMajor = 8, cudaDevAttrComputeCapabilityMinor = 0
};
template <class F> cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, F, int size, size_t) { *blocks = 2048 / size; return cudaSuccess; }
cudaError_t cudaMemGetInfo(size_t *free, size_t *total) { *free = *total = 1L << 34; return cudaSuccess; }
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) { *value = attribute; return cudaSuccess; }

// Barriers. The lanes of a work-group run in step, so there is nothing to wait for.
void __syncthreads() { __barrier(); }
NOTHING(__syncwarp) NOTHING(__threadfence) NOTHING(__threadfence_block) NOTHING(__threadfence_system)
int __syncthreads_count(int p) { __barrier(); return __count(p != 0, 1024); }
int __syncthreads_or(int p) { return __syncthreads_count(p) > 0; }
int __syncthreads_and(int p) { return __syncthreads_count(!p) == 0; }
void __nanosleep(unsigned) {}
void __trap() { __exit(1); }

// Warps.
unsigned __activemask() { return __vote(true, 32); }
unsigned __ballot_sync(unsigned mask, int p) { return __vote(p != 0, 32) & mask; }
int __any_sync(unsigned mask, int p) { return __ballot_sync(mask, p) != 0; }
int __all_sync(unsigned mask, int p) { return __ballot_sync(mask, !p) == 0; }
template <class T> T __shfl_sync(unsigned, T x, int lane, int width = 32) { return __from_rank(x, width, lane & width - 1); }
template <class T> T __shfl_down_sync(unsigned, T x, unsigned by, int width = 32) { return __shuffle_down(x, by, width); }
template <class T> T __shfl_up_sync(unsigned, T x, unsigned by, int width = 32) { return __shuffle_up(x, by, width); }
template <class T> T __shfl_xor_sync(unsigned, T x, int mask, int width = 32) { return __shuffle_xor(x, mask, width); }
#define UNMASKED(name) template <class... A> auto name(A... a) { return name##_sync(0xffffffff, a...); }
UNMASKED(__shfl) UNMASKED(__shfl_down) UNMASKED(__shfl_up) UNMASKED(__shfl_xor) UNMASKED(__ballot) UNMASKED(__any) UNMASKED(__all)
template <class T, class F> T __reduce_masked(unsigned mask, T x, F f) {
  T all = f.template __identity<T>();
  for (int lane = 0; lane < 32; lane++) {
    T other = __from_rank(x, 32, lane);
    if (mask >> lane & 1) all = f(all, other);
  }
  return all;
}
template <class T> T __reduce_add_sync(unsigned mask, T x) { return __reduce_masked(mask, x, __plus()); }
template <class T> T __reduce_min_sync(unsigned mask, T x) { return __reduce_masked(mask, x, __minimum()); }
template <class T> T __reduce_max_sync(unsigned mask, T x) { return __reduce_masked(mask, x, __maximum()); }
template <class T> unsigned __match_any_sync(unsigned mask, T x) { return __match(mask, x); }

// Atomics.
#define ATOMIC(name, operation) \
  template <class T, class U> T name(T *p, U x) { return __update(operation, p, x); } \
  template <class T, class U> T name##_block(T *p, U x) { return __update(operation, p, x); } \
  template <class T, class U> T name##_system(T *p, U x) { return __update(operation, p, x); }
ATOMIC(atomicAdd, __ADD) ATOMIC(atomicSub, __SUBTRACT) ATOMIC(atomicMin, __MIN) ATOMIC(atomicMax, __MAX) ATOMIC(atomicAnd, __AND)
ATOMIC(atomicOr, __OR) ATOMIC(atomicXor, __XOR) ATOMIC(atomicExch, __EXCHANGE) ATOMIC(atomicInc, __INCREMENT) ATOMIC(atomicDec, __DECREMENT)
#define SWAP(name) template <class T, class U, class V> T name(T *p, U expected, V x) { return __compare_exchange(p, expected, x); }
SWAP(atomicCAS) SWAP(atomicCAS_block) SWAP(atomicCAS_system)

// Loads, and bits.
#define LOAD(name) template <class T> T name(const T *p) { return *p; }
LOAD(__ldg) LOAD(__ldcs) LOAD(__ldcg) LOAD(__ldca) LOAD(__ldlu)
#define STORE(name) template <class T, class U> void name(T *p, U x) { *p = x; }
STORE(__stcs) STORE(__stcg) STORE(__stwt) STORE(__stwb)
#define BITS(name, From, To) To name(From x) { return __bits(x, (To)0); }
BITS(__float_as_int, float, int) BITS(__int_as_float, int, float) BITS(__float_as_uint, float, unsigned) BITS(__uint_as_float, unsigned, float)
BITS(__double_as_longlong, double, long) BITS(__longlong_as_double, long, double) BITS(__half_as_ushort, half, uint16_t) BITS(__ushort_as_half, uint16_t, half)
BITS(__bfloat16_as_ushort, bfloat16, uint16_t) BITS(__ushort_as_bfloat16, uint16_t, bfloat16)
int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
int __double2loint(double x) { return __double_as_longlong(x); }
double __hiloint2double(int high, int low) { return __longlong_as_double((long)high << 32 | (unsigned)low); }
int __popc(unsigned x) { return popcount(x); }
int __popcll(size_t x) { return popcount(x); }
int __clz(int x) { return clz(x); }
int __clzll(long x) { return clz(x); }
int __ffs(int x) { return x ? ctz(x) + 1 : 0; }
int __ffsll(long x) { return x ? ctz(x) + 1 : 0; }
unsigned __brev(unsigned x) {
  x = x >> 1 & 0x55555555 | (x & 0x55555555) << 1;
  x = x >> 2 & 0x33333333 | (x & 0x33333333) << 2;
  x = x >> 4 & 0x0f0f0f0f | (x & 0x0f0f0f0f) << 4;
  return x >> 24 | x >> 8 & 0xff00 | (x & 0xff00) << 8 | x << 24;
}
size_t __brevll(size_t x) { return (size_t)__brev(x) << 32 | __brev(x >> 32); }
int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
int __mulhi(int a, int b) { return mul_hi(a, b); }
unsigned __umulhi(unsigned a, unsigned b) { return mul_hi(a, b); }
size_t __umul64hi(size_t a, size_t b) { return mul_hi(a, b); }
unsigned __sad(int a, int b, unsigned c) { return abs_diff(a, b) + c; }
unsigned __usad(unsigned a, unsigned b, unsigned c) { return abs_diff(a, b) + c; }
unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return __funnel_left(low, high, by); }
unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return __funnel_right(low, high, by); }
unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) { return __permute_bytes(low, high, selector); }
int __dp4a(int a, int b, int c) { return __dot_bytes(a, b, c); }
unsigned __dp4a(unsigned a, unsigned b, unsigned c) { return __dot_bytes(a, b, c); }
// For integers it halves the sum.
int __hadd(int a, int b) { return hadd(a, b); }
unsigned umin(unsigned a, unsigned b) { return min(a, b); }
unsigned umax(unsigned a, unsigned b) { return max(a, b); }

// Rounding. Arithmetic is modelled only where it rounds to nearest.
#define TO_INTEGER(name, From, To) \
  To name##_rn(From x) { return rint(x); } \
  To name##_rz(From x) { return x; } \
  To name##_rd(From x) { return floor(x); } \
  To name##_ru(From x) { return ceil(x); }
TO_INTEGER(__float2int, float, int) TO_INTEGER(__float2uint, float, unsigned) TO_INTEGER(__float2ll, float, long)
TO_INTEGER(__double2int, double, int) TO_INTEGER(__double2uint, double, unsigned) TO_INTEGER(__double2ll, double, long)
TO_INTEGER(__half2int, half, int)
#define CONVERT(name, From, To) To name(From x) { return x; }
CONVERT(__int2float_rn, int, float) CONVERT(__uint2float_rn, unsigned, float) CONVERT(__ll2float_rn, long, float)
CONVERT(__int2double_rn, int, double) CONVERT(__uint2double_rn, unsigned, double) CONVERT(__double2float_rn, double, float)
#define ROUNDED(letter, T) \
  T __##letter##add_rn(T a, T b) { return a + b; } \
  T __##letter##sub_rn(T a, T b) { return a - b; } \
  T __##letter##mul_rn(T a, T b) { return a * b; } \
  T __##letter##div_rn(T a, T b) { return a / b; } \
  T __##letter##rcp_rn(T a) { return 1 / a; } \
  T __##letter##sqrt_rn(T a) { return sqrt(a); }
ROUNDED(f, float) ROUNDED(d, double)
float __fmaf_rn(float a, float b, float c) { return fma(a, b, c); }
double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
float __frsqrt_rn(float x) { return rsqrt(x); }
float norm3df(float x, float y, float z) { return sqrt(x * x + y * y + z * z); }
float rnorm3df(float x, float y, float z) { return rsqrt(x * x + y * y + z * z); }
void sincospif(float x, float *s, float *c) { *s = sinpi(x); *c = cospi(x); }
float __saturatef(float x) { return clamp(x, 0.0f, 1.0f); }
void __sincosf(float x, float *s, float *c) { *s = __sinf(x); *c = __cosf(x); }

// Half floats.
typedef half __half;
typedef bfloat16 __nv_bfloat16, nv_bfloat16;
CONVERT(__float2half, float, half) CONVERT(__float2half_rn, float, half) CONVERT(__half2float, half, float) CONVERT(__int2half_rn, int, half)
CONVERT(__float2bfloat16, float, bfloat16) CONVERT(__float2bfloat16_rn, float, bfloat16) CONVERT(__bfloat162float, bfloat16, float)
CONVERT(__double2half, double, half)
template <class T> struct __pair {
  T x, y;
  __pair operator+(__pair b) { return {x + b.x, y + b.y}; }
  __pair operator-(__pair b) { return {x - b.x, y - b.y}; }
  __pair operator*(__pair b) { return {x * b.x, y * b.y}; }
  __pair operator/(__pair b) { return {x / b.x, y / b.y}; }
  void operator+=(__pair b) { x += b.x; y += b.y; }
};
typedef __pair<half> __half2, half2;
typedef __pair<bfloat16> __nv_bfloat162, nv_bfloat162;
#define HALF(name, op) template <class T> T name(T a, T b) { return a op b; } template <class T> T name##2(T a, T b) { return a op b; }
HALF(__hadd, +) HALF(__hsub, -) HALF(__hmul, *) HALF(__hdiv, /)
template <class T> T __hfma(T a, T b, T c) { return fma(a, b, c); }
template <class T> T __hfma2(T a, T b, T c) { return {fma(a.x, b.x, c.x), fma(a.y, b.y, c.y)}; }
template <class T> T __hmax(T a, T b) { return fmax(a, b); }
template <class T> T __hmin(T a, T b) { return fmin(a, b); }
template <class T> bool __hgt(T a, T b) { return a > b; }
template <class T> bool __hlt(T a, T b) { return a < b; }
template <class T> bool __hge(T a, T b) { return a >= b; }
template <class T> bool __hle(T a, T b) { return a <= b; }
template <class T> bool __heq(T a, T b) { return a == b; }
template <class T> T hexp(T x) { return exp(x); }
template <class T> T hlog(T x) { return log(x); }
template <class T> T hsqrt(T x) { return sqrt(x); }
template <class T> T hrsqrt(T x) { return rsqrt(x); }
template <class T> T __hneg(T x) { return -x; }
template <class T> T __habs(T x) { return fabs(x); }
half2 make_half2(half x, half y) { return {x, y}; }
half2 __halves2half2(half x, half y) { return {x, y}; }
half2 __half2half2(half x) { return {x, x}; }
half2 __float2half2_rn(float x) { return {x, x}; }
half2 __floats2half2_rn(float x, float y) { return {x, y}; }
half2 __float22half2_rn(float2 v) { return {v.x, v.y}; }
float2 __half22float2(half2 v) { return {v.x, v.y}; }
nv_bfloat162 __float2bfloat162_rn(float x) { return {x, x}; }
nv_bfloat162 __floats2bfloat162_rn(float x, float y) { return {x, y}; }
nv_bfloat162 __float22bfloat162_rn(float2 v) { return {v.x, v.y}; }
float2 __bfloat1622float2(nv_bfloat162 v) { return {v.x, v.y}; }
template <class T> float __low2float(__pair<T> v) { return v.x; }
template <class T> float __high2float(__pair<T> v) { return v.y; }
template <class T> T __hgt2(T a, T b) { return {a.x > b.x, a.y > b.y}; }
template <class T> T __hlt2(T a, T b) { return {a.x < b.x, a.y < b.y}; }
template <class T> T __hmax2(T a, T b) { return {fmax(a.x, b.x), fmax(a.y, b.y)}; }
template <class T> T __hmin2(T a, T b) { return {fmin(a.x, b.x), fmin(a.y, b.y)}; }
half __low2half(half2 v) { return v.x; }
half __high2half(half2 v) { return v.y; }

// cuComplex.h.
#define COMPLEX(Name, T, Pair, f) \
  typedef Pair cu##Name##Complex; \
  Pair make_cu##Name##Complex(T x, T y) { return {x, y}; } \
  T cuCreal##f(Pair a) { return a.x; } \
  T cuCimag##f(Pair a) { return a.y; } \
  T cuCabs##f(Pair a) { return hypot(a.x, a.y); } \
  Pair cuConj##f(Pair a) { return {a.x, -a.y}; } \
  Pair cuCadd##f(Pair a, Pair b) { return {a.x + b.x, a.y + b.y}; } \
  Pair cuCsub##f(Pair a, Pair b) { return {a.x - b.x, a.y - b.y}; } \
  Pair cuCmul##f(Pair a, Pair b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; } \
  Pair cuCfma##f(Pair a, Pair b, Pair c) { return cuCadd##f(cuCmul##f(a, b), c); } \
  Pair cuCdiv##f(Pair a, Pair b) { T norm = b.x * b.x + b.y * b.y; Pair p = cuCmul##f(a, cuConj##f(b)); return {p.x / norm, p.y / norm}; }
COMPLEX(Float, float, float2, f) COMPLEX(Double, double, double2, )
typedef float2 cuComplex;
double2 cuComplexFloatToDouble(float2 a) { return {a.x, a.y}; }
float2 cuComplexDoubleToFloat(double2 a) { return {a.x, a.y}; }

// Thrust's containers. Its algorithms are the standard ones.
template <class T> using host_vector = vector<T>;
template <class T> using device_vector = vector<T>;
template <class T> T *raw_pointer_cast(T *p) { return p; }
