// What CUDA and SYCL have in common: numbers, atomics, and the work of a group.

// These apply to each element of a vector too.
namespace __each {
template <class A, class B> auto min(A a, B b) { return b < a || a != a ? b : a; }
template <class A, class B> auto max(A a, B b) { return a < b || a != a ? b : a; }
template <class T> T abs(T x) { return x < 0 ? -x : x; }
long labs(long x) { return abs(x); }
long llabs(long x) { return abs(x); }
template <class T, class L, class H> T clamp(T x, L low, H high) { return min(max(x, low), high); }
template <class T, class U> T mix(T a, T b, U t) { return a + (b - a) * t; }
template <class T, class C> T select(T a, T b, C c) { return c ? b : a; }
template <class T> T bitselect(T a, T b, T c) { return a & ~c | b & c; }
template <class T> T sign(T x) { return x > 0 ? 1 : x < 0 ? -1 : 0; }
template <class T> T step(T edge, T x) { return x < edge ? 0 : 1; }
template <class T> T abs_diff(T a, T b) { return a < b ? b - a : a - b; }
template <class T, class U> T smoothstep(U low, U high, T x) { T t = clamp((x - low) / (high - low), 0, 1); return t * t * (3 - 2 * t); }
template <class T> T radians(T x) { return x * (T)(M_PI / 180); }
template <class T> T degrees(T x) { return x * (T)(180 / M_PI); }
template <class T> bool isnan(T x) { return x != x; }
template <class T> bool isfinite(T x) { return x - x == 0; }
template <class T> bool isinf(T x) { return x == x && !isfinite(x); }
template <class T> bool signbit(T x) { return copysign((T)1, x) < 0; }
template <class T> bool isless(T a, T b) { return a < b; }
template <class T> bool islessequal(T a, T b) { return a <= b; }
template <class T> bool isgreater(T a, T b) { return a > b; }
template <class T> bool isgreaterequal(T a, T b) { return a >= b; }
template <class T> bool isequal(T a, T b) { return a == b; }
template <class T> bool isnotequal(T a, T b) { return a != b; }
template <class T> T maxmag(T a, T b) { return fabs(a) > fabs(b) ? a : fabs(b) > fabs(a) ? b : fmax(a, b); }
template <class T> T minmag(T a, T b) { return fabs(a) < fabs(b) ? a : fabs(b) < fabs(a) ? b : fmin(a, b); }
template <class T> int ilogb(T x) { return logb(x); }
int ilogbf(float x) { return logb(x); }
template <class T> long lround(T x) { return round(x); }
template <class T> long lrint(T x) { return rint(x); }
template <class T> long llrint(T x) { return rint(x); }
template <class T> long llround(T x) { return round(x); }
long llrintf(float x) { return rint(x); }
long lroundf(float x) { return round(x); }
long lrintf(float x) { return rint(x); }
template <class A, class B> auto mul24(A a, B b) { return a * b; }
template <class A, class B, class C> auto mad24(A a, B b, C c) { return a * b + c; }
template <class T> size_t __unsigned(T x) { return (size_t)x << (64 - 8 * sizeof(T)) >> (64 - 8 * sizeof(T)); }
template <class T> T popcount(T x) {
  size_t n = __unsigned(x);
  n -= n >> 1 & 0x5555555555555555;
  n = (n & 0x3333333333333333) + (n >> 2 & 0x3333333333333333);
  return (n + (n >> 4) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}
template <class T> T clz(T x) {
  size_t n = __unsigned(x);
  for (int by = 1; by < 64; by *= 2) n |= n >> by;
  return 8 * sizeof(T) - popcount(n);
}
template <class T> T ctz(T x) { return popcount((T)(~x & x - 1)); }
template <class T, class U> T rotate(T x, U by) {
  int bits = 8 * sizeof(T), left = by & bits - 1;
  return __unsigned(x) << left | __unsigned(x) >> (bits - left & bits - 1);
}
template <class T> T mul_hi(T a, T b) {
  if constexpr (sizeof(T) < 8) return (long)a * b >> 8 * sizeof(T);
  size_t al = (unsigned)a, ah = (size_t)a >> 32, bl = (unsigned)b, bh = (size_t)b >> 32;
  size_t middle = ah * bl + (al * bl >> 32);
  return ah * bh + (middle >> 32) + (al * bh + (unsigned)middle >> 32) - (a < 0 ? b : 0) - (b < 0 ? a : 0);
}
template <class T> T mad_hi(T a, T b, T c) { return mul_hi(a, b) + c; }
template <class T> T hadd(T a, T b) { return (a >> 1) + (b >> 1) + (a & b & 1); }
template <class T> T rhadd(T a, T b) { return (a >> 1) + (b >> 1) + ((a | b) & 1); }
template <class T> T add_sat(T a, T b) {
  T most = numeric_limits<T>::max(), least = numeric_limits<T>::min();
  return b > 0 && a > most - b ? most : b < 0 && a < least - b ? least : (T)(a + b);
}
template <class T> T sub_sat(T a, T b) {
  T most = numeric_limits<T>::max(), least = numeric_limits<T>::min();
  return b < 0 && a > most + b ? most : b > 0 && a < least + b ? least : (T)(a - b);
}
int __builtin_popcount(unsigned x) { return popcount(x); }
int __builtin_popcountll(size_t x) { return popcount(x); }
int __builtin_clz(unsigned x) { return clz(x); }
int __builtin_ctz(unsigned x) { return ctz(x); }
}
#define UPSAMPLE(High, Low, Wide) Wide upsample(High high, Low low) { return (Wide)high << 8 * sizeof(Low) | low; }
UPSAMPLE(uint8_t, uint8_t, uint16_t) UPSAMPLE(int8_t, uint8_t, short) UPSAMPLE(uint16_t, uint16_t, unsigned) UPSAMPLE(short, uint16_t, int)
UPSAMPLE(unsigned, unsigned, size_t) UPSAMPLE(int, unsigned, long)
template <class T> int countl_zero(T x) { return clz(x); }
template <class T> int countr_zero(T x) { return ctz(x); }
template <class T> T rotl(T x, int by) { return rotate(x, by); }
template <class T> T rotr(T x, int by) { return rotate(x, -by); }
template <class T> T lerp(T a, T b, T t) { return mix(a, b, t); }
template <class T> T fract(T x, T *whole) { *whole = floor(x); return x - floor(x); }
template <class T> void sincos(T x, T *s, T *c) { *s = sin(x); *c = cos(x); }
template <class T> T sincos(T x, T *c) { *c = cos(x); return sin(x); }
void sincosf(float x, float *s, float *c) { sincos(x, s, c); }
template <class T> T modf(T x, T *whole) { *whole = trunc(x); return x - trunc(x); }
float modff(float x, float *whole) { return modf(x, whole); }
template <class T> T frexp(T x, int *e) { *e = x == 0 ? 0 : logb(x) + 1; return ldexp(x, -*e); }
float frexpf(float x, int *e) { return frexp(x, e); }

enum { __ADD, __SUBTRACT, __MIN, __MAX, __AND, __OR, __XOR, __MULTIPLY, __EXCHANGE, __COMPARE, __INCREMENT, __DECREMENT };
template <class T, class U> T __update(int operation, T *p, U x) { return __atomic(operation, p, (T)x, (T)x); }
template <class T, class U, class V> T __compare_exchange(T *p, U expected, V x) { return __atomic(__COMPARE, p, (T)x, (T)expected); }

// A group is an aligned run of `width` lanes, of which the last may be cut short.
int __lane() { return __query(__LINEAR_LOCAL_ID); }
int __lanes() { return __query(__LOCAL_RANGE) * __query(__LOCAL_RANGE + 1) * __query(__LOCAL_RANGE + 2); }
int __rank(int width) { return __lane() % width; }
int __size(int width) { return min(width, __lanes() - (__lane() - __rank(width))); }
template <class T> T __from_rank(T x, int width, int rank) { return __shuffle(x, __lane() - __rank(width) + rank); }
// A lane that asks past the group's end keeps its own value.
template <class T> T __from_rank_or_own(T x, int width, long rank) { return __from_rank(x, width, rank >= 0 && rank < width ? rank : __rank(width)); }
template <class T> T __shuffle_down(T x, unsigned by, int width) { return __from_rank_or_own(x, width, (long)__rank(width) + by); }
template <class T> T __shuffle_up(T x, unsigned by, int width) { return __from_rank_or_own(x, width, (long)__rank(width) - by); }
// It may read from an earlier group of its warp, and not from a later one.
template <class T> T __shuffle_xor(T x, int mask, int width) {
  int source = __lane() ^ mask & 31;
  return __shuffle(x, source / width > __lane() / width ? __lane() : source);
}
template <class T, class F> T __inclusive_scan(T x, int width, F f) {
  for (int by = 1; by < width; by *= 2) {
    T earlier = __shuffle(x, __lane() - by);
    if (__rank(width) >= by) x = f(earlier, x);
  }
  return x;
}
template <class T, class F> T __exclusive_scan(T x, T first, int width, F f) {
  T before = __shuffle(__inclusive_scan(x, width, f), __lane() - 1);
  return __rank(width) == 0 ? first : (T)f(first, before);
}
template <class T, class F> T __reduce(T x, int width, F f) { return __from_rank(__inclusive_scan(x, width, f), width, __size(width) - 1); }

template <class T> unsigned __match(unsigned mask, T x) {
  unsigned same = 0;
  for (int lane = 0; lane < 32; lane++) {
    T other = __from_rank(x, 32, lane);
    if (mask >> lane & 1 && other == x) same |= 1u << lane;
  }
  return same;
}

unsigned __permute_bytes(unsigned low, unsigned high, unsigned selector) {
  unsigned bytes = 0;
  for (int i = 0; i < 4; i++) bytes |= (((size_t)high << 32 | low) >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
  return bytes;
}
unsigned __funnel_left(unsigned low, unsigned high, unsigned by) { return ((size_t)high << 32 | low) << (by & 31) >> 32; }
unsigned __funnel_right(unsigned low, unsigned high, unsigned by) { return ((size_t)high << 32 | low) >> (by & 31); }
// The bytes of each operand have its sign.
template <class A, class B, class C> C __dot_bytes(A a, B b, C sum) {
  for (int i = 0; i < 32; i += 8) sum += (a << i >> 24) * (b << i >> 24);
  return sum;
}
void __copy_rows(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height) {
  for (size_t row = 0; row < height; row++) __copy((char *)to + row * to_pitch, (char *)from + row * from_pitch, width);
}

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
