// The helpers that SYCLomatic's output calls.

typedef queue *queue_ptr;
typedef event *event_ptr;
typedef int err0, err1;
enum memcpy_direction { host_to_host, host_to_device, device_to_host, device_to_device, automatic };
queue __default_queue;
queue &get_default_queue() { return __default_queue; }
queue &get_in_order_queue() { return __default_queue; }
queue &get_out_of_order_queue() { return __default_queue; }
struct device_info {
  int get_max_compute_units() { return 4; }
  int get_max_work_group_size() { return 1024; }
  int get_max_sub_group_size() { return 32; }
  size_t get_global_mem_size() { return 1L << 34; }
  size_t get_local_mem_size() { return 49152; }
  int get_max_clock_frequency() { return 1000000; }
  int get_major_version() { return 8; }
  int get_minor_version() { return 0; }
  const char *get_name() { return "device"; }
};
struct device_ext : device {
  queue &default_queue() { return __default_queue; }
  queue &in_order_queue() { return __default_queue; }
  queue &out_of_order_queue() { return __default_queue; }
  queue *create_queue(auto...) { return &__default_queue; }
  void destroy_queue(auto...) {}
  void queues_wait_and_throw() {}
  void get_device_info(device_info &) {}
  void has_capability_or_fail(auto &&...) {}
  void reset() {}
  int get_max_compute_units() { return 4; }
};
device_ext __device;
device_ext &get_current_device() { return __device; }
device_ext &get_device(int) { return __device; }
int device_count() { return 1; }
int get_device_id(device) { return 0; }
int get_current_device_id() { return 0; }
void select_device(int) {}
void has_capability_or_fail(auto &&...) {}
void destroy_event(auto...) {}
void sync_barrier(auto...) {}
range<3> operator*(dim3 a, dim3 b) { return range<3>(a) * range<3>(b); }

void *dpct_malloc(size_t n, auto &&...) { return __allocate(n, 1); }
void dpct_free(auto &&...) {}
void dpct_memcpy(void *to, const void *from, size_t n, memcpy_direction = automatic, auto &&...) { __copy(to, from, n); }
void async_dpct_memcpy(void *to, const void *from, size_t n, memcpy_direction = automatic, auto &&...) { __copy(to, from, n); }
void dpct_memcpy(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, auto &&...) {
  __copy_rows(to, to_pitch, from, from_pitch, width, height);
}
void dpct_memset(void *to, int byte, size_t n, auto &&...) { __set(to, byte, n); }
void async_dpct_memset(void *to, int byte, size_t n, auto &&...) { __set(to, byte, n); }
template <class T, int D> struct global_memory {
  T *__p;
  range<D == 0 ? 1 : D> __range;
  global_memory() : global_memory(range<1>(1)) {}
  global_memory(range<D == 0 ? 1 : D> r) : __p((T *)calloc(r.size(), sizeof(T))), __range(r) {}
  // With no dimensions, the number is its value.
  template <class U> global_memory(U n) : global_memory(range<1>(D == 0 ? 1 : n)) { if constexpr (D == 0) *__p = n; }
  global_memory(size_t rows, size_t columns) : global_memory(range<2>(rows, columns)) {}
  global_memory(range<1> r, vector<T> values) : global_memory(r) { copy(values.begin(), values.end(), __p); }
  void init(auto &&...) {}
  T *get_ptr(auto &&...) { return __p; }
  size_t get_size() { return __range.size() * sizeof(T); }
  T &operator[](size_t i) { return __p[i]; }
  auto get_access(handler &h) { return buffer<T, D>(__p, __range).get_access(h); }
};
template <class T, int D> using constant_memory = global_memory<T, D>;
template <class T, int D> using shared_memory = global_memory<T, D>;

ATOMIC(atomic_fetch_compare_inc, __INCREMENT) ATOMIC(atomic_fetch_compare_dec, __DECREMENT)
template <auto... S> auto atomic_compare_exchange_strong(auto *p, auto expected, auto x, auto...) { return __compare_exchange(p, expected, x); }

template <class T> T select_from_sub_group(sub_group g, T x, int rank, int width = 32) {
  return select_from_group(g, x, g.get_local_linear_id() / width * width + rank % width);
}
template <class T> T shift_sub_group_left(sub_group g, T x, unsigned by, int width = 32) {
  T other = shift_group_left(g, x, by);
  return g.get_local_linear_id() % width + by >= width ? x : other;
}
template <class T> T shift_sub_group_right(sub_group g, T x, unsigned by, int width = 32) {
  T other = shift_group_right(g, x, by);
  return g.get_local_linear_id() % width < by ? x : other;
}
template <class T> T permute_sub_group_by_xor(sub_group g, T x, unsigned mask, int width = 32) {
  unsigned own = g.get_local_linear_id(), source = own % width ^ mask;
  return select_from_group(g, x, source < width ? own / width * width + source : own);
}
// The forms that take CUDA's mask.
template <class T> T select_from_sub_group(unsigned, sub_group g, T x, int rank, int width = 32) { return select_from_sub_group(g, x, rank, width); }
template <class T> T shift_sub_group_left(unsigned, sub_group g, T x, unsigned by, int width = 32) { return shift_sub_group_left(g, x, by, width); }
template <class T> T shift_sub_group_right(unsigned, sub_group g, T x, unsigned by, int width = 32) { return shift_sub_group_right(g, x, by, width); }
template <class T> T permute_sub_group_by_xor(unsigned, sub_group g, T x, unsigned mask, int width = 32) { return permute_sub_group_by_xor(g, x, mask, width); }
template <class T> unsigned match_any_over_sub_group(sub_group, unsigned mask, T x) { return __match(mask, x); }
unsigned byte_level_permute(unsigned low, unsigned high, unsigned selector) { return __permute_bytes(low, high, selector); }
unsigned funnelshift_l(unsigned low, unsigned high, unsigned by) { return __funnel_left(low, high, by); }
unsigned funnelshift_r(unsigned low, unsigned high, unsigned by) { return __funnel_right(low, high, by); }
template <class A, class B, class C> auto dp4a(A a, B b, C c) {
  return __dot_bytes(a, b, (std::conditional_t<std::is_unsigned_v<A> && std::is_unsigned_v<B>, unsigned, int>)c);
}
template <class T> int ffs(T x) { return x ? ctz(x) + 1 : 0; }
template <class T> T reverse_bits(T x) {
  T reversed = 0;
  for (int bit = 0; bit < 8 * sizeof(T); bit++) reversed = reversed << 1 | x >> bit & 1;
  return reversed;
}
