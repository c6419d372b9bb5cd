// SYCL 2020. Every command runs at once, and a buffer is the host memory that it is given, at another address: other rules
// check order.

enum class memory_order { relaxed, acquire, release, acq_rel, seq_cst };
enum class memory_scope { work_item, sub_group, work_group, device, system };
enum class access_mode { read, write, read_write, discard_write, discard_read_write, atomic };
enum class target { device, global_buffer, constant_buffer, local, host_buffer, host_task };
enum class address_space { global_space, local_space, constant_space, private_space, generic_space };
enum class rounding_mode { automatic, rte, rtz, rtp, rtn };
typedef access_mode mode;
struct __tag { template <class... A> __tag(A &&...) {} };
typedef __tag context, platform, gpu_selector, cpu_selector, default_selector, async_handler, exception_list;
struct __overwrites {};
struct property_list {
  bool __has_overwrites;
  template <class... A> property_list(A...) : __has_overwrites((std::is_same_v<A, __overwrites> || ...)) {}
};
struct stream {
  template <class... A> stream(A &&...) {}
  template <class T> stream operator<<(T) { return *this; }
};
namespace property {
typedef __tag no_init;
namespace queue { typedef __tag in_order, enable_profiling; }
namespace buffer { typedef __tag use_host_ptr; }
namespace reduction { typedef __overwrites initialize_to_identity; }
}

// Ranges and ids. Operators apply to each element of `__s`.
#define COORDINATES(name) \
  size_t __s[D]; \
  name() {} \
  name(size_t a) { __s[0] = a; } \
  name(size_t a, size_t b) { __s[0] = a; __s[1] = b; } \
  name(size_t a, size_t b, size_t c) { __s[0] = a; __s[1] = b; __s[2] = c; } \
  size_t &operator[](int d) { return __s[d]; } \
  size_t get(int d) { return __s[d]; }
template <int D> struct range {
  COORDINATES(range)
  range(dim3 d) { __s[0] = d.z; __s[1] = d.y; __s[2] = d.x; }
  size_t size() { size_t n = 1; for (int d = 0; d < D; d++) n *= __s[d]; return n; }
  size_t __axis(int axis) { return axis < D ? __s[axis < D ? D - 1 - axis : 0] : 1; }
};
template <int D> struct item;
template <int D> struct id {
  COORDINATES(id)
  id(range<D> r) { for (int d = 0; d < D; d++) __s[d] = r[d]; }
  id(item<D> it) { for (int d = 0; d < D; d++) __s[d] = it[d]; }
  operator size_t() { return __s[0]; }
  size_t __linear(range<D> r) { size_t n = 0; for (int d = 0; d < D; d++) n = n * r[d] + __s[d]; return n; }
};
template <int D> struct nd_range {
  range<D> __global, __local;
  nd_range(range<D> global, range<D> local) : __global(global), __local(local) {}
  range<D> get_global_range() { return __global; }
  range<D> get_local_range() { return __local; }
  range<D> get_group_range() { return __global / __local; }
};
template <class... A> auto __deduce_range(A... a) { return range<sizeof...(A)>(a...); }
template <class... A> auto __deduce_id(A... a) { return id<sizeof...(A)>(a...); }
template <int D> auto __deduce_nd_range(range<D> global, range<D> local) { return nd_range<D>(global, local); }
auto __deduce_nd_range(size_t global, size_t local) { return nd_range<1>(global, local); }
template <int D> struct item {
  id<D> __id;
  range<D> __range;
  id<D> get_id() { return __id; }
  size_t get_id(int d) { return __id[d]; }
  size_t operator[](int d) { return __id[d]; }
  range<D> get_range() { return __range; }
  size_t get_range(int d) { return __range[d]; }
  size_t get_linear_id() { return __id.__linear(__range); }
  operator size_t() { return __id[0]; }
};

// Groups. A dimension that a group lacks has no defined answer.
template <int D> size_t __along(int first, int d) { return __query(d < 0 || d >= D ? __NO_ANSWER : first + D - 1 - d); }
#define EACH_DIMENSION(Result, name, value) \
  size_t name(int d) { return value; } \
  Result<D> name() { Result<D> all; for (int d = 0; d < D; d++) all[d] = value; return all; }
struct sub_group {
  int __width() { return __query(__SUB_GROUP_SIZE); }
  id<1> get_local_id() { return __rank(__width()); }
  unsigned get_local_linear_id() { return __rank(__width()); }
  range<1> get_local_range() { return __size(__width()); }
  unsigned get_local_linear_range() { return __size(__width()); }
  range<1> get_max_local_range() { return __width(); }
  id<1> get_group_id() { return __lane() / __width(); }
  unsigned get_group_linear_id() { return __lane() / __width(); }
  range<1> get_group_range() { return get_group_linear_range(); }
  unsigned get_group_linear_range() { return (__lanes() + __width() - 1) / __width(); }
  bool leader() { return __rank(__width()) == 0; }
  template <class... A> void barrier(A...) {}
  template <class T> T shuffle(T x, size_t rank) { return __from_rank(x, __width(), rank); }
  template <class T> T shuffle_down(T x, unsigned by) { return __shuffle_down(x, by, __width()); }
  template <class T> T shuffle_up(T x, unsigned by) { return __shuffle_up(x, by, __width()); }
  template <class T> T shuffle_xor(T x, size_t mask) { return __from_rank(x, __width(), __rank(__width()) ^ mask); }
};
template <int D> struct group {
  int __width() { return __lanes(); }
  EACH_DIMENSION(id, get_local_id, __along<D>(__LOCAL_ID, d))
  EACH_DIMENSION(id, get_group_id, __along<D>(__GROUP_ID, d))
  EACH_DIMENSION(id, get_id, __along<D>(__GROUP_ID, d))
  EACH_DIMENSION(range, get_local_range, __along<D>(__LOCAL_RANGE, d))
  EACH_DIMENSION(range, get_group_range, __along<D>(__GROUP_RANGE, d))
  size_t operator[](int d) { return get_group_id(d); }
  size_t get_local_linear_id() { return __lane(); }
  size_t get_local_linear_range() { return __lanes(); }
  size_t get_group_linear_id() { return get_group_id().__linear(get_group_range()); }
  size_t get_linear_id() { return get_group_linear_id(); }
  size_t get_group_linear_range() { return get_group_range().size(); }
  bool leader() { return __lane() == 0; }
};
template <int D = 1> struct nd_item {
  EACH_DIMENSION(id, get_local_id, __along<D>(__LOCAL_ID, d))
  EACH_DIMENSION(id, get_global_id, __along<D>(__GROUP_ID, d) * __along<D>(__LOCAL_RANGE, d) + __along<D>(__LOCAL_ID, d))
  EACH_DIMENSION(range, get_local_range, __along<D>(__LOCAL_RANGE, d))
  EACH_DIMENSION(range, get_group_range, __along<D>(__GROUP_RANGE, d))
  EACH_DIMENSION(range, get_global_range, __along<D>(__GROUP_RANGE, d) * __along<D>(__LOCAL_RANGE, d))
  size_t get_group(int d) { return __along<D>(__GROUP_ID, d); }
  group<D> get_group() { return group<D>(); }
  sub_group get_sub_group() { return sub_group(); }
  nd_range<D> get_nd_range() { return nd_range<D>(get_global_range(), get_local_range()); }
  size_t get_local_linear_id() { return __lane(); }
  size_t get_group_linear_id() { return get_group().get_group_linear_id(); }
  size_t get_global_linear_id() { return get_global_id().__linear(get_global_range()); }
  template <class... A> void barrier(A...) { __barrier(); }
  template <class... A> void mem_fence(A...) {}
  template <class T> __tag async_work_group_copy(T *to, T *from, size_t n) {
    for (size_t i = __lane(); i < n; i += __lanes()) to[i] = from[i];
    return __tag();
  }
  template <class... A> void wait_for(A...) { __barrier(); }
};
template <int D> nd_item<D> get_nd_item() { return nd_item<D>(); }
template <int D> nd_item<D> this_nd_item() { return nd_item<D>(); }
template <int D> group<D> get_work_group() { return group<D>(); }
sub_group get_sub_group() { return sub_group(); }
sub_group this_sub_group() { return sub_group(); }

template <int D, class... A> void group_barrier(group<D>, A...) { __barrier(); }
template <class... A> void group_barrier(sub_group, A...) {}
template <class... A> void atomic_fence(A...) {}
template <class G, class T> T group_broadcast(G g, T x, size_t rank = 0) { return __from_rank(x, g.__width(), rank); }
template <class G, class T> T select_from_group(G g, T x, size_t rank) { return __from_rank(x, g.__width(), rank); }
template <class G, class T> T shift_group_left(G g, T x, unsigned by = 1) { return g.shuffle_down(x, by); }
template <class G, class T> T shift_group_right(G g, T x, unsigned by = 1) { return g.shuffle_up(x, by); }
template <class G, class T> T permute_group_by_xor(G g, T x, size_t mask) { return g.shuffle_xor(x, mask); }
template <class G> bool any_of_group(G g, bool p) { return __count(p, g.__width()) > 0; }
template <class G> bool none_of_group(G g, bool p) { return __count(p, g.__width()) == 0; }
template <class G> bool all_of_group(G g, bool p) { return __count(!p, g.__width()) == 0; }
template <class G, class T, class F> bool any_of_group(G g, T x, F f) { return any_of_group(g, f(x)); }
template <class G, class T, class F> bool none_of_group(G g, T x, F f) { return none_of_group(g, f(x)); }
template <class G, class T, class F> bool all_of_group(G g, T x, F f) { return all_of_group(g, f(x)); }
template <class G, class T, class F> T reduce_over_group(G g, T x, F f) { return __reduce(x, g.__width(), f); }
template <class G, class V, class T, class F> T reduce_over_group(G g, V x, T first, F f) { return f(first, __reduce((T)x, g.__width(), f)); }
template <class G, class T, class F> T inclusive_scan_over_group(G g, T x, F f) { return __inclusive_scan(x, g.__width(), f); }
template <class G, class V, class F, class T> T inclusive_scan_over_group(G g, V x, F f, T first) { return f(first, __inclusive_scan((T)x, g.__width(), f)); }
template <class G, class T, class F> T exclusive_scan_over_group(G g, T x, F f) { return __exclusive_scan(x, f.template __identity<T>(), g.__width(), f); }
template <class G, class V, class T, class F> T exclusive_scan_over_group(G g, V x, T first, F f) { return __exclusive_scan((T)x, first, g.__width(), f); }
template <class G, class U, class T, class F> T joint_reduce(G g, U *first, U *last, T start, F f) { return accumulate(first, last, start, f); }
template <class G, class T, class F> T joint_reduce(G g, T *first, T *last, F f) { return accumulate(first, last, f.template __identity<T>(), f); }
template <class G, class U, class V, class T, class F> V *joint_exclusive_scan(G, U *first, U *last, V *to, T start, F f) {
  return exclusive_scan(first, last, to, start, f);
}
template <class G, class U, class V, class F> V *joint_exclusive_scan(G, U *first, U *last, V *to, F f) {
  return exclusive_scan(first, last, to, f.template __identity<V>(), f);
}
template <class G, class U, class V, class F> V *joint_inclusive_scan(G, U *first, U *last, V *to, F f) { return inclusive_scan(first, last, to, f); }
template <class G, class T, class F> bool joint_any_of(G, T *first, T *last, F f) { return count_if(first, last, f) > 0; }
template <class G, class T, class F> bool joint_none_of(G, T *first, T *last, F f) { return count_if(first, last, f) == 0; }
template <class G, class T, class F> bool joint_all_of(G, T *first, T *last, F f) { return count_if(first, last, f) == last - first; }
template <class F, class T> constexpr T known_identity_v = F::template __identity<T>();
template <class F, class T> struct known_identity { static constexpr T value = F::template __identity<T>(); };
struct sub_group_mask {
  size_t __bits;
  template <class T> void extract_bits(T &bits, size_t first = 0) { bits = __bits >> first; }
  unsigned count() { return popcount(__bits); }
  bool any() { return __bits != 0; }
  bool none() { return __bits == 0; }
};
sub_group_mask group_ballot(sub_group g, bool p = true) { return {__vote(p, g.__width())}; }
template <class T, class G> T *group_local_memory_for_overwrite(G) { return &__local<T>(); }
template <class T, class G, class... A> T *group_local_memory(G, A... a) { T *p = &__local<T>(); *p = T{a...}; return p; }

// Vectors. One of three takes the room of four.
#define COMPONENT(name, at) T &name() { return __s[at]; }
template <class T, int N> struct vec {
  typedef T element_type, value_type;
  T __s[N == 3 ? 4 : N];
  vec() {}
  template <class... A> vec(A... a) {
    int n = 0;
    (__add(n, a), ...);
    if (n == 1) for (int i = 1; i < N; i++) __s[i] = __s[0];
  }
  void __add(int &n, T x) { __s[n++] = x; }
  template <class U, int M> void __add(int &n, vec<U, M> v) { for (int i = 0; i < M; i++) __s[n++] = v.__s[i]; }
  T &operator[](int i) { return __s[i]; }
  operator T() { if (N != 1) __unsupported(); return __s[0]; }
  COMPONENT(x, 0) COMPONENT(y, 1) COMPONENT(z, 2) COMPONENT(w, 3) COMPONENT(r, 0) COMPONENT(g, 1) COMPONENT(b, 2) COMPONENT(a, 3)
  COMPONENT(s0, 0) COMPONENT(s1, 1) COMPONENT(s2, 2) COMPONENT(s3, 3) COMPONENT(s4, 4) COMPONENT(s5, 5) COMPONENT(s6, 6) COMPONENT(s7, 7)
  COMPONENT(s8, 8) COMPONENT(s9, 9) COMPONENT(sA, 10) COMPONENT(sB, 11) COMPONENT(sC, 12) COMPONENT(sD, 13) COMPONENT(sE, 14) COMPONENT(sF, 15)
  vec<T, (N + 1) / 2> lo() { vec<T, (N + 1) / 2> v; for (int i = 0; i < (N + 1) / 2; i++) v[i] = __s[i]; return v; }
  vec<T, (N + 1) / 2> hi() { vec<T, (N + 1) / 2> v; for (int i = 0; i < (N + 1) / 2; i++) v[i] = __s[(N + 1) / 2 + i]; return v; }
  static size_t size() { return N; }
  template <class U> void load(size_t at, U *p) { for (int i = 0; i < N; i++) __s[i] = p[at * N + i]; }
  template <class U> void store(size_t at, U *p) { for (int i = 0; i < N; i++) p[at * N + i] = __s[i]; }
  template <class V> V as() { return bit_cast<V>(*this); }
  template <class U, rounding_mode M = rounding_mode::automatic> vec<U, N> convert() {
    vec<U, N> v;
    for (int i = 0; i < N; i++) {
      if constexpr (!std::is_integral_v<U> || std::is_integral_v<T>) v[i] = __s[i];
      else v[i] = M == rounding_mode::rte ? rint(__s[i]) : M == rounding_mode::rtp ? ceil(__s[i]) : M == rounding_mode::rtn ? floor(__s[i]) : __s[i];
    }
    return v;
  }
};
#define VECTORS(name, T) typedef vec<T, 2> name##2; typedef vec<T, 3> name##3; typedef vec<T, 4> name##4; typedef vec<T, 8> name##8; typedef vec<T, 16> name##16;
VECTORS(char, int8_t) VECTORS(uchar, uint8_t) VECTORS(short, short) VECTORS(ushort, uint16_t) VECTORS(int, int) VECTORS(uint, unsigned)
VECTORS(long, long) VECTORS(ulong, size_t) VECTORS(float, float) VECTORS(double, double) VECTORS(half, half)
template <class T, int N> using marray = std::conditional_t<N == 3, __unsupported, vec<T, N>>;
template <class T, int N> vec<int, N> __compared(vec<T, N> truths, bool) { return truths.template convert<int>(); }
template <class T, int N> int any(vec<T, N> v) { bool is = false; for (int i = 0; i < N; i++) is |= v[i] < 0; return is; }
template <class T, int N> int all(vec<T, N> v) { bool is = true; for (int i = 0; i < N; i++) is &= v[i] < 0; return is; }
template <class T, int N> T dot(vec<T, N> a, vec<T, N> b) { T sum = 0; for (int i = 0; i < N; i++) sum += a[i] * b[i]; return sum; }
template <class V> V cross(V a, V b) {
  V c;
  for (int i = 0; i < 3; i++) c[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
  return c;
}
template <class T, int N> T length(vec<T, N> v) { return sqrt(dot(v, v)); }
template <class T, int N> T distance(vec<T, N> a, vec<T, N> b) { return length(a - b); }
template <class T, int N> vec<T, N> normalize(vec<T, N> v) { return v / length(v); }
template <class T, int N> T fast_length(vec<T, N> v) { return length(v); }
template <class T, int N> vec<T, N> fast_normalize(vec<T, N> v) { return normalize(v); }

// Pointers, and unified shared memory.
template <class T, class... P> using device_global = T;
template <class T, auto... A> using multi_ptr = T *;
template <class T, auto... A> using global_ptr = T *;
template <class T, auto... A> using local_ptr = T *;
template <class T, auto... A> using private_ptr = T *;
template <class T, auto... A> using device_ptr = T *;
template <auto... A> auto address_space_cast(auto *p) { return p; }
template <class T> T *__new(size_t n, int space) {
  if constexpr (std::is_void_v<T>) return __allocate(n, space);
  else return (T *)__allocate(n * sizeof(T), space);
}
#define ALLOCATE(kind, space) \
  template <class T = void, class... A> T *malloc_##kind(size_t n, A &&...) { return __new<T>(n, space); } \
  template <class T = void, class... A> T *aligned_alloc_##kind(size_t, size_t n, A &&...) { return __new<T>(n, space); }
ALLOCATE(device, 1) ALLOCATE(shared, 1) ALLOCATE(host, 0)
template <class T = void, class K> T *malloc(size_t n, queue &, K) { return __new<T>(n, 1); }
template <class T, auto... A> using usm_allocator = __allocator;

// Buffers and accessors.
struct handler;
struct __no_init {};
__no_init __get_no_init() { return __no_init(); }
template <class T, int D> struct buffer;
template <class T, int D> struct __view {
  typedef T value_type;
  T *__p;
  id<D> __offset;
  range<D> __range, __whole;
  // It was given a range, outside which it has no elements.
  bool __is_part = false;
  __view() {}
  __view(range<D> r, handler &) : __p(__new<T>(r.size(), 2)), __range(r), __whole(r) {}
  template <class U, class... A> __view(buffer<U, D> &b, A &&...a) : __p(b.__p), __range(b.__range), __whole(b.__range) {
    (__take(a), ...);
    if constexpr ((std::is_same_v<A, handler> || ...) && (std::is_same_v<A, __no_init> || ...)) if (size() == __whole.size()) __discard(__p);
  }
  void __take(range<D> r) { __range = r; __is_part = true; }
  void __take(id<D> offset) { __offset = offset; }
  // A number is a range, unless it is one of the tags, which have no type.
  template <class A> void __take(A &a) { if constexpr (__is_number<A>()) __unsupported(); }
  T &operator[](id<D> i) { return __p[(i + __offset).__linear(__whole)]; }
  T &operator[](item<D> it) { return (*this)[it.get_id()]; }
  auto &operator[](size_t i) {
    if constexpr (D == 1) return __p[__is_part && i >= __range[0] ? -1 : i + __offset[0]];
    else if constexpr (D == 2) return __p + (i + __offset[0]) * __whole[1] + __offset[1];
    else return __plane(i);
  }
  __view<T, 2> __plane(size_t i) {
    __view<T, 2> plane;
    plane.__p = __p + (i + __offset[0]) * __whole[1] * __whole[2];
    plane.__offset = id<2>(__offset[1], __offset[2]);
    plane.__whole = range<2>(__whole[1], __whole[2]);
    return plane;
  }
  T *get_pointer() { return __p; }
  template <auto... A> T *get_multi_ptr() { return __p; }
  operator T *() { return __p; }
  range<D> get_range() { return __range; }
  size_t size() { return __range.size(); }
  size_t get_count() { return size(); }
  T *begin() { for (int d = 1; d < D; d++) if (__range[d] != __whole[d]) __unsupported(); return __p + __offset.__linear(__whole); }
  T *end() { return begin() + size(); }
};
template <class T> struct __view<T, 0> {
  T *__p;
  __view(handler &) : __p(__new<T>(1, 2)) {}
  template <class... A> __view(buffer<T, 1> &b, A &&...) : __p(b.__p) {}
  operator T() { return *__p; }
  T &__referent() { return *__p; }
  T *get_pointer() { return __p; }
  template <auto... A> T *get_multi_ptr() { return __p; }
};
template <class T, int D = 1, auto... A> using accessor = __view<T, D>;
template <class T, int D = 1, auto... A> using host_accessor = __view<T, D>;
template <class T, int D = 1> using local_accessor = __view<T, D>;
template <class T, int D, class... A> __view<T, D> __deduce___view(buffer<T, D> &b, A &&...a) { return __view<T, D>(b, a...); }
template <class T, int D = 1> struct buffer {
  typedef T value_type;
  T *__p;
  range<D> __range;
  buffer(range<D> r) : __p(__new<T>(r.size(), 1)), __range(r) {}
  template <class U, class... A> buffer(U *p, range<D> r, A...) : __p(__mapped((T *)p)), __range(r) {}
  template <class U> buffer(U *first, U *last) : buffer(range<D>(last - first)) { copy(first, last, __p); }
  buffer(vector<T> &v) : __p(__mapped(v.data())), __range(v.size()) {}
  template <access_mode M = access_mode::read_write, auto... R> __view<T, D> get_access(auto &&...a) {
    if constexpr (M == access_mode::discard_write || M == access_mode::discard_read_write) return __view<T, D>(*this, a..., __no_init());
    else return __view<T, D>(*this, a...);
  }
  __view<T, D> get_host_access(auto &&...a) { return __view<T, D>(*this, a...); }
  void set_write_back(bool writes = true) { if (!writes) __move_to(__new<T>(size(), 1)); }
  void set_final_data(T *p = 0) { __move_to(p ? p : __new<T>(size(), 1)); }
  void __move_to(T *p) { __copy(p, __p, byte_size()); __p = p; }
  template <class U, int E = D> buffer<U, E> reinterpret(range<E> r) { return buffer<U, E>((U *)__p, r); }
  range<D> get_range() { return __range; }
  size_t size() { return __range.size(); }
  size_t get_count() { return size(); }
  size_t get_size() { return byte_size(); }
  size_t byte_size() { return size() * sizeof(T); }
};
template <class T, int D, class... A> buffer<T, D> __deduce_buffer(T *p, range<D> r, A...) { return buffer<T, D>(p, r); }
template <class T> buffer<T, 1> __deduce_buffer(vector<T> &v) { return buffer<T, 1>(v); }

// Atomics and reductions.
#define UPDATE(name, operation) template <class U, class... A> T name(U x, A...) { return __update(operation, __at, x); }
template <class T> struct __atomic_ref {
  T *__at;
  __atomic_ref(T &x) : __at(&x) {}
  template <class... A> T load(A...) { return *__at; }
  template <class... A> void store(T x, A...) { *__at = x; }
  operator T() { return *__at; }
  T operator=(T x) { return *__at = x; }
  UPDATE(fetch_add, __ADD) UPDATE(fetch_sub, __SUBTRACT) UPDATE(fetch_min, __MIN) UPDATE(fetch_max, __MAX)
  UPDATE(fetch_and, __AND) UPDATE(fetch_or, __OR) UPDATE(fetch_xor, __XOR) UPDATE(exchange, __EXCHANGE)
  template <class U> T operator+=(U x) { return fetch_add(x) + (T)x; }
  template <class U> T operator-=(U x) { return fetch_sub(x) - (T)x; }
  template <class U> T operator|=(U x) { return fetch_or(x) | x; }
  template <class U> T operator&=(U x) { return fetch_and(x) & x; }
  template <class U> T operator^=(U x) { return fetch_xor(x) ^ x; }
  T operator++() { return fetch_add(1) + 1; }
  T operator--() { return fetch_sub(1) - 1; }
  T operator++(int) { return fetch_add(1); }
  T operator--(int) { return fetch_sub(1); }
  template <class... A> bool compare_exchange_strong(T &expected, T x, A...) {
    T wanted = expected;
    expected = __compare_exchange(__at, wanted, x);
    return expected == wanted;
  }
  template <class... A> bool compare_exchange_weak(T &expected, T x, A...) { return compare_exchange_strong(expected, x); }
};
template <class T, auto... A> using atomic_ref = __atomic_ref<T>;
// SYCL 1.2.1's atomics, and the elements of its atomic accessors.
template <class T> struct __atomic_at : __atomic_ref<T> { __atomic_at(T *p) : __atomic_ref<T>(*p) {} };
template <class T, auto... A> using atomic = __atomic_at<T>;
template <class T> T *__place(T &x) { return &x; }
template <class T> T *__place(T *p) { return p; }
template <class T> T *__place(__atomic_at<T> &x) { return x.__at; }
template <class T> auto atomic_load(T &x, auto...) { return *__place(x); }
template <class T> void atomic_store(T &x, auto value, auto...) { *__place(x) = value; }
// dpct's take a pointer. Their template arguments say where the memory is, which changes no value.
#define ATOMIC(name, operation) template <auto... S> auto name(auto &&x, auto value, auto...) { return __update(operation, __place(x), value); }
ATOMIC(atomic_fetch_add, __ADD) ATOMIC(atomic_fetch_sub, __SUBTRACT) ATOMIC(atomic_fetch_min, __MIN) ATOMIC(atomic_fetch_max, __MAX)
ATOMIC(atomic_fetch_and, __AND) ATOMIC(atomic_fetch_or, __OR) ATOMIC(atomic_fetch_xor, __XOR) ATOMIC(atomic_exchange, __EXCHANGE)
template <class T, class F> struct reducer {
  T *__at;
  F __f;
  template <class U> reducer &combine(U x) {
    if constexpr (__is_model<F>()) __update(F::__update, __at, x);
    else for (int lane = 0; lane < __lanes(); lane++) if (lane == __lane()) *__at = __f(*__at, (T)x);
    return *this;
  }
  template <class U> void operator+=(U x) { combine(x); }
  template <class U> void operator*=(U x) { combine(x); }
  template <class U> void operator|=(U x) { combine(x); }
  template <class U> void operator&=(U x) { combine(x); }
  template <class U> void operator^=(U x) { combine(x); }
  void operator++() { combine(1); }
  void operator++(int) { combine(1); }
};
template <class T, class F> reducer<T, F> reduction(T *p, F f) { return {p, f}; }
template <class T, class U, class F> reducer<T, F> reduction(T *p, U identity, F f, property_list properties) {
  if (properties.__has_overwrites) *p = identity;
  return {p, f};
}
template <class T, class U, class V> auto reduction(T *p, U u, V v) {
  if constexpr (__is_number<U>() || std::is_same_v<U, T>) return reduction(p, v);
  else return reduction(p, u.template __identity<T>(), u, v);
}
template <class T, class... A> auto reduction(buffer<T, 1> &b, handler &, A... a) { return reduction(b.__p, a...); }

// Devices and queues. The device is the same small one as CUDA's model has.
// A device that chooses narrow sub-groups has others too.
vector<size_t> __sub_group_sizes() {
  vector<size_t> sizes;
  for (size_t size = __query(__DEFAULT_SUB_GROUP_SIZE) == 32 ? 32 : 8; size <= 32; size *= 2) sizes.push_back(size);
  return sizes;
}
#define DESCRIPTOR(name, value) struct name { static auto __get() { return value; } };
namespace info {
namespace device {
DESCRIPTOR(name, string("device")) DESCRIPTOR(max_work_group_size, (size_t)1024) DESCRIPTOR(max_compute_units, 4u)
DESCRIPTOR(local_mem_size, (size_t)49152) DESCRIPTOR(global_mem_size, (size_t)1 << 34) DESCRIPTOR(max_mem_alloc_size, (size_t)1 << 34)
DESCRIPTOR(max_clock_frequency, 1000u) DESCRIPTOR(sub_group_sizes, __sub_group_sizes())
}
namespace event_profiling { DESCRIPTOR(command_start, (size_t)__unknown()) DESCRIPTOR(command_end, (size_t)__unknown()) }
}
struct device {
  template <class... A> device(A &&...) {}
  template <class I> auto get_info() { return I::__get(); }
  template <class A> bool has(A) { return true; }
  static vector<device> get_devices(auto...) { return vector<device>(1); }
  bool is_gpu() { return true; }
  bool is_cpu() { return false; }
};
struct event {
  static void wait(auto &&...) {}
  static void wait_and_throw(auto &&...) {}
  template <class I> auto get_profiling_info() { return I::__get(); }
};
struct __commands {
  template <class Name = void, int D, class... A> event parallel_for(nd_range<D> r, A... a) {
    range<D> global = r.__global, local = r.__local, groups = global / local;
    size_t ragged = (groups * local).size() == global.size() ? 0 : global.size();
    __begin(groups.__axis(0), groups.__axis(1), groups.__axis(2), local.__axis(0), local.__axis(1), local.__axis(2), 0, ragged);
    while (__next_group()) __call_kernel(nd_item<D>(), a...);
    __end();
    return event();
  }
  template <class Name = void, int D, class... A> event parallel_for(range<D> r, A... a) {
    __begin((r.size() + 255) / 256, 1, 1, 256, 1, 1, 0);
    while (__next_group()) {
      size_t linear = __query(__GROUP_ID) * 256 + __query(__LOCAL_ID), rest = linear;
      item<D> it{id<D>(), r};
      for (int d = D - 1; d > 0; d--) { it.__id[d] = rest % r[d]; rest /= r[d]; }
      it.__id[0] = rest;
      if (linear < r.size()) __call_kernel(it, a...);
    }
    __end();
    return event();
  }
  template <class Name = void, class... A> event parallel_for(size_t n, A... a) { return parallel_for(range<1>(n), a...); }
  template <class Name = void, class F> event single_task(F f) {
    __begin(1, 1, 1, 1, 1, 1, 0);
    while (__next_group()) f();
    __end();
    return event();
  }
  template <class... A> event memcpy(void *to, const void *from, size_t n, A &&...) { __copy(to, from, n); return event(); }
  template <class... A> event memset(void *to, int byte, size_t n, A &&...) { __set(to, byte, n); return event(); }
  template <class T, class... A> event fill(void *to, T x, size_t n, A &&...) { __repeat(to, &x, sizeof(T), n); return event(); }
  template <class T, class... A> event copy(const T *from, T *to, size_t n, A &&...) { return memcpy(to, from, n * sizeof(T)); }
  template <class T, int D> event fill(__view<T, D> to, auto x) { return fill(to.begin(), (T)x, to.size()); }
  template <class T, int D> event copy(__view<T, D> from, void *to) { return memcpy(to, from.begin(), from.size() * sizeof(T)); }
  template <class T, int D> event copy(const void *from, __view<T, D> to) { return memcpy(to.begin(), from, to.size() * sizeof(T)); }
  template <class T, int D, class U, int E> event copy(__view<T, D> from, __view<U, E> to) { return copy(from, to.begin()); }
  event ext_oneapi_memcpy2d(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, auto &&...) {
    __copy_rows(to, to_pitch, from, from_pitch, width, height);
    return event();
  }
  event prefetch(auto &&...) { return event(); }
  event mem_advise(auto &&...) { return event(); }
};
struct handler : __commands {
  void depends_on(auto &&...) {}
  void require(auto &&...) {}
  void update_host(auto &&...) {}
  template <class F> void host_task(F f) { f(); }
};
struct queue : __commands {
  template <class... A> queue(A &&...) {}
  template <class F> event submit(F f) { handler h; f(h); __discard(0); return event(); }
  void wait() {}
  void wait_and_throw() {}
  void throw_asynchronous() {}
  bool is_in_order() { return true; }
  event ext_oneapi_submit_barrier(auto &&...) { return event(); }
  device get_device() { return device(); }
  context get_context() { return context(); }
};

// Intel's counterparts of CUDA's intrinsics.
int float2int_rn(float x) { return rint(x); }
int float2int_rz(float x) { return x; }
int float2int_rd(float x) { return floor(x); }
int float2int_ru(float x) { return ceil(x); }
half float2half_rn(float x) { return x; }
float half2float(half x) { return x; }
