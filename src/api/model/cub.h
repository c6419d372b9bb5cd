// Cooperative groups, and CUB's block and warp primitives.

struct thread_block {
  int __width() { return 1024; }
  void sync() { __barrier(); }
  unsigned thread_rank() { return __lane(); }
  unsigned size() { return __lanes(); }
  unsigned num_threads() { return __lanes(); }
  dim3 group_index() { return blockIdx; }
  dim3 thread_index() { return threadIdx; }
  dim3 group_dim() { return blockDim; }
};
template <unsigned N> struct __tile {
  int __width() { return N; }
  void sync() {}
  unsigned thread_rank() { return __rank(N); }
  unsigned size() { return N; }
  unsigned num_threads() { return N; }
  unsigned meta_group_rank() { return __lane() / N; }
  unsigned meta_group_size() { return (__lanes() + N - 1) / N; }
  template <class T> T shfl(T x, int rank) { return __from_rank(x, N, rank & N - 1); }
  template <class T> T shfl_down(T x, unsigned by) { return __shuffle_down(x, by, N); }
  template <class T> T shfl_up(T x, unsigned by) { return __shuffle_up(x, by, N); }
  template <class T> T shfl_xor(T x, int mask) { return __shuffle_xor(x, mask, N); }
  unsigned ballot(int p) { return __vote(p != 0, N); }
  int any(int p) { return ballot(p) != 0; }
  int all(int p) { return ballot(!p) == 0; }
};
template <unsigned N, class... P> using thread_block_tile = __tile<N>;
// It has no `sync`, as work-groups run one after another.
struct grid_group {
  size_t thread_rank() { return ((size_t)(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * __lanes() + __lane(); }
  size_t size() { return (size_t)gridDim.x * gridDim.y * gridDim.z * __lanes(); }
};
grid_group this_grid() { return grid_group(); }
thread_block this_thread_block() { return thread_block(); }
template <unsigned N, class G> __tile<N> tiled_partition(G) { return __tile<N>(); }
template <class G> void sync(G g) { g.sync(); }
namespace cooperative_groups {
// Here these two choose a value, and do not compare.
template <class T> using less = __minimum;
template <class T> using greater = __maximum;
template <class G, class T, class F> T reduce(G g, T x, F f) { return __reduce(x, g.__width(), f); }
template <class G, class T, class F = __plus> T inclusive_scan(G g, T x, F f = __plus()) { return __inclusive_scan(x, g.__width(), f); }
template <class G, class T> T exclusive_scan(G g, T x) { return __exclusive_scan(x, T(), g.__width(), __plus()); }
}

typedef __plus Sum;
typedef __minimum Min;
typedef __maximum Max;

template <class T, int WIDTH> struct __collective {
  struct TempStorage {};
  template <class... A> __collective(A &&...) {}
  template <class F> T __own(T x, F) { return x; }
  template <int N, class F> T __own(T (&items)[N], F f) { T x = items[0]; for (int i = 1; i < N; i++) x = f(x, items[i]); return x; }

  // Only the first lane's result is defined.
  template <class X, class F> T Reduce(X &&x, F f) { return __reduce(__own(x, f), WIDTH, f); }
  template <class F> T Reduce(T x, F f, int valid) { return __from_rank(__inclusive_scan(x, WIDTH, f), WIDTH, min(valid, __size(WIDTH)) - 1); }
  template <class X> T Sum(X &&x) { return Reduce(x, __plus()); }
  T Sum(T x, int valid) { return Reduce(x, __plus(), valid); }

  template <class F> void InclusiveScan(T x, T &out, F f) { out = __inclusive_scan(x, WIDTH, f); }
  template <class F> void ExclusiveScan(T x, T &out, T first, F f) { out = __exclusive_scan(x, first, WIDTH, f); }
  template <class F> void InclusiveScan(T x, T &out, F f, T &total) { total = Reduce(x, f); InclusiveScan(x, out, f); }
  void InclusiveSum(T x, T &out) { InclusiveScan(x, out, __plus()); }
  void ExclusiveSum(T x, T &out) { ExclusiveScan(x, out, T(), __plus()); }
  template <int N> void ExclusiveSum(T (&items)[N], T (&out)[N]) {
    T sum = __exclusive_scan(__own(items, __plus()), T(), WIDTH, __plus());
    for (int i = 0; i < N; i++) { T x = items[i]; out[i] = sum; sum += x; }
  }
  template <int N> void InclusiveSum(T (&items)[N], T (&out)[N]) {
    T sum = __exclusive_scan(__own(items, __plus()), T(), WIDTH, __plus());
    for (int i = 0; i < N; i++) out[i] = sum += items[i];
  }
  template <class X> void InclusiveSum(X &&x, X &out, T &total) { total = Sum(x); InclusiveSum(x, out); }
  template <class X> void ExclusiveSum(X &&x, X &out, T &total) { total = Sum(x); ExclusiveSum(x, out); }
};
template <class T, auto... A> using BlockReduce = __collective<T, 1024>;
template <class T, auto... A> using BlockScan = __collective<T, 1024>;
template <class T, int WIDTH = 32, auto... A> using WarpReduce = __collective<T, WIDTH>;
template <class T, int WIDTH = 32, auto... A> using WarpScan = __collective<T, WIDTH>;

// All but the striped algorithm leave each thread with neighbouring items.
enum { BLOCK_LOAD_DIRECT, BLOCK_LOAD_STRIPED, BLOCK_LOAD_VECTORIZE, BLOCK_LOAD_TRANSPOSE, BLOCK_LOAD_WARP_TRANSPOSE };
enum { BLOCK_STORE_DIRECT, BLOCK_STORE_STRIPED, BLOCK_STORE_VECTORIZE, BLOCK_STORE_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE };
template <class T, int THREADS, int N, int ALGORITHM = 0> struct BlockLoad {
  struct TempStorage {};
  template <class... A> BlockLoad(A &&...) {}
  int __at(int i) { return ALGORITHM == BLOCK_LOAD_STRIPED ? i * THREADS + __lane() : __lane() * N + i; }
  template <class U> void Load(U *from, T *items, int valid = THREADS * N) { for (int i = 0; i < N; i++) if (__at(i) < valid) items[i] = from[__at(i)]; }
  template <class U> void Load(U *from, T *items, int valid, T other) { for (int i = 0; i < N; i++) items[i] = __at(i) < valid ? (T)from[__at(i)] : other; }
  template <class U> void Store(U *to, T *items, int valid = THREADS * N) { for (int i = 0; i < N; i++) if (__at(i) < valid) to[__at(i)] = items[i]; }
};
template <class T, int THREADS, int N, int ALGORITHM = 0> using BlockStore = BlockLoad<T, THREADS, N, ALGORITHM>;
