// The C and C++ libraries, for exact execution. No compiler reads these headers: names that start with `__` and
// have no definition are primitives, and whatever is missing ends a run as undecided.

// Memory. Nothing is ever freed.
void *malloc(size_t n) { return __allocate(n, 0); }
void *calloc(size_t n, size_t size) { void *p = malloc(n * size); __set(p, 0, n * size); return p; }
void *aligned_alloc(size_t, size_t n) { return malloc(n); }
void *memalign(size_t, size_t n) { return malloc(n); }
int posix_memalign(void **p, size_t, size_t n) { *p = malloc(n); return 0; }
template <class... A> void free(A &&...) {}
void *memcpy(void *to, const void *from, size_t n) { __copy(to, from, n); return to; }
void *memmove(void *to, const void *from, size_t n) { __copy(to, from, n); return to; }
void *memset(void *to, int byte, size_t n) { __set(to, byte, n); return to; }
int memcmp(const void *a, const void *b, size_t n) {
  for (size_t i = 0; i < n; i++)
    if (int d = ((unsigned char *)a)[i] - ((unsigned char *)b)[i]) return d;
  return 0;
}
template <class To, class From> To bit_cast(From x) {
  if constexpr (!std::is_class_v<To> && !std::is_class_v<From>) return __bits(x, To());
  else return *(To *)&x;
}
void *align(size_t, size_t, void *&p, size_t &) { return p; }

// The process.
void exit(int status) { __exit(status); }
void abort() { __exit(1); }
void terminate() { __exit(1); }
void __assert(bool holds) { if (!holds) __exit(1); }
char *getenv(const char *) { return (char *)0; }
void sleep(int) {}
void usleep(int) {}
struct rusage { long ru_maxrss; };
template <class W> int getrusage(W, rusage *used) { used->ru_maxrss = __unknown(); return 0; }
template <class T, class U> T __builtin_expect(T x, U) { return x; }
template <class T> void __builtin_assume(T) {}
struct exception { template <class... A> exception(A...) {} const char *what() { return ""; } };
typedef exception runtime_error, invalid_argument, logic_error;

// Text.
size_t strlen(const char *s) { size_t n = 0; while (s[n]) n++; return n; }
int strncmp(const char *a, const char *b, size_t n) {
  for (size_t i = 0; i < n; i++)
    if (a[i] != b[i] || !a[i]) return a[i] - b[i];
  return 0;
}
int strcmp(const char *a, const char *b) { return strncmp(a, b, strlen(a) + 1); }
char *strcpy(char *to, const char *from) { __copy(to, from, strlen(from) + 1); return to; }
int isdigit(int c) { return c >= '0' && c <= '9'; }
int toupper(int c) { return c >= 'a' && c <= 'z' ? c - 32 : c; }
int tolower(int c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; }
char *strdup(const char *s) { return strcpy((char *)malloc(strlen(s) + 1), s); }
char *strchr(const char *s, int c) { while (*s && *s != c) s++; return *s == c ? (char *)s : (char *)0; }
char *strstr(const char *s, const char *part) {
  while (*s && strncmp(s, part, strlen(part))) s++;
  return *s || !*part ? (char *)s : (char *)0;
}
double atof(const char *s) { return __parse(s); }
int atoi(const char *s) { return __parse(s); }
long atol(const char *s) { return __parse(s); }
long atoll(const char *s) { return __parse(s); }
template <class E> double strtod(const char *s, E) { return __parse(s); }
template <class E> float strtof(const char *s, E) { return __parse(s); }
template <class E> long strtol(const char *s, E, int) { return __parse(s); }
template <class E> long strtoll(const char *s, E, int) { return __parse(s); }
template <class E> size_t strtoul(const char *s, E, int) { return __parse(s); }
template <class E> size_t strtoull(const char *s, E, int) { return __parse(s); }

// Containers. Their iterators are pointers.
struct __allocator { template <class... A> __allocator(A &&...) {} };
template <class T> struct vector {
  typedef T value_type;
  typedef size_t size_type;
  typedef T *iterator;
  typedef T *const_iterator;
  T *__p;
  size_t __n, __room;
  vector() {}
  vector(size_t n) { resize(n); }
  template <class U> vector(size_t n, U x) { if constexpr (std::is_same_v<U, __allocator>) resize(n); else resize(n, x); }
  vector(size_t n, T x, __allocator) { resize(n, x); }
  template <class U> vector(U *first, U *last) { insert(end(), first, last); }
  vector __duplicate() { return vector(begin(), end()); }
  void __append(const T &x) { push_back(x); }
  void reserve(size_t n) {
    if (n <= __room) return;
    T *p = (T *)malloc(n * sizeof(T));
    __copy(p, __p, __n * sizeof(T));
    __p = p;
    __room = n;
  }
  void resize(size_t n, T x) {
    reserve(n);
    if (n > __n) fill(__p + __n, __p + n, x);
    __n = n;
  }
  void resize(size_t n) { resize(n, T()); }
  void assign(size_t n, T x) { clear(); resize(n, x); }
  template <class U> void assign(U *first, U *last) { clear(); insert(end(), first, last); }
  void push_back(T x) { if (__n == __room) reserve(2 * __n + 8); __p[__n++] = x; }
  template <class... A> void emplace_back(A... a) { push_back(T(a...)); }
  template <class U> void insert(T *at, U *first, U *last) {
    size_t n = last - first, before = at - __p;
    if (__n + n > __room) reserve(2 * __n + n);
    __copy(__p + before + n, __p + before, (__n - before) * sizeof(T));
    copy(first, last, __p + before);
    __n += n;
  }
  void insert(T *at, vector list) { insert(at, list.begin(), list.end()); }
  void pop_back() { __n--; }
  void clear() { __n = 0; }
  void shrink_to_fit() {}
  void swap(vector &other) { __exchange(__p, other.__p); __exchange(__n, other.__n); __exchange(__room, other.__room); }
  size_t size() { return __n; }
  size_t capacity() { return __room; }
  bool empty() { return __n == 0; }
  T *data() { return __p; }
  T *begin() { return __p; }
  T *end() { return __p + __n; }
  T *cbegin() { return __p; }
  T *cend() { return __p + __n; }
  T &operator[](size_t i) { return __p[i]; }
  T &at(size_t i) { __assert(i < __n); return __p[i]; }
  T &front() { return __p[0]; }
  T &back() { return __p[__n - 1]; }
};
template <class T> using initializer_list = vector<T>;
template <class T> using valarray = vector<T>;

template <class T, size_t N> struct array {
  typedef T value_type;
  T __items[N];
  size_t size() { return N; }
  T *data() { return __items; }
  T *begin() { return __items; }
  T *end() { return __items + N; }
  T &operator[](size_t i) { return __items[i]; }
  T &at(size_t i) { return __items[i]; }
  T &front() { return __items[0]; }
  T &back() { return __items[N - 1]; }
  void fill(T x) { for (size_t i = 0; i < N; i++) __items[i] = x; }
};

template <class T, auto... N> struct span {
  T *__first;
  size_t __n;
  span() {}
  span(T *first, size_t n) : __first(first), __n(n) {}
  span(vector<T> &all) : __first(all.data()), __n(all.size()) {}
  size_t size() { return __n; }
  bool empty() { return __n == 0; }
  T *data() { return __first; }
  T *begin() { return __first; }
  T *end() { return __first + __n; }
  T &operator[](size_t i) { return __first[i]; }
  span subspan(size_t start, size_t n) { return span(__first + start, n); }
};

// Its text is never changed in place.
struct string {
  const char *__text = "";
  string() {}
  string(const char *s) : __text(s) {}
  const char *c_str() { return __text; }
  size_t size() { return strlen(__text); }
  size_t length() { return strlen(__text); }
  bool empty() { return !__text[0]; }
  char operator[](size_t i) { return __text[i]; }
  int compare(string other) { return strcmp(__text, other.__text); }
  bool operator==(string other) { return compare(other) == 0; }
  bool operator!=(string other) { return compare(other) != 0; }
};
string operator+(string a, string b) {
  char *both = (char *)malloc(a.size() + b.size() + 1);
  strcpy(strcpy(both, a.__text) + a.size(), b.__text);
  return string(both);
}
template <class T> string to_string(T) { return string("0"); }
int stoi(string s) { return __parse(s.__text); }
long stol(string s) { return __parse(s.__text); }
long stoll(string s) { return __parse(s.__text); }
size_t stoul(string s) { return __parse(s.__text); }
size_t stoull(string s) { return __parse(s.__text); }
float stof(string s) { return __parse(s.__text); }
double stod(string s) { return __parse(s.__text); }

template <class T> struct complex {
  T __real, __imaginary;
  complex(T real = 0, T imaginary = 0) : __real(real), __imaginary(imaginary) {}
  T real() { return __real; }
  T imag() { return __imaginary; }
  complex operator+(complex b) { return complex(__real + b.__real, __imaginary + b.__imaginary); }
  complex operator-(complex b) { return complex(__real - b.__real, __imaginary - b.__imaginary); }
  complex operator*(complex b) { return complex(__real * b.__real - __imaginary * b.__imaginary, __real * b.__imaginary + __imaginary * b.__real); }
  complex operator/(complex b) { complex p = *this * conj(b); return complex(p.__real / norm(b), p.__imaginary / norm(b)); }
  void operator+=(complex b) { *this = *this + b; }
  void operator-=(complex b) { *this = *this - b; }
  void operator*=(complex b) { *this = *this * b; }
  void operator/=(complex b) { *this = *this / b; }
};
template <class T> T norm(complex<T> a) { return a.real() * a.real() + a.imag() * a.imag(); }
template <class T> T arg(complex<T> a) { return atan2(a.imag(), a.real()); }
template <class T> complex<T> polar(T length, T angle) { return complex<T>(length * cos(angle), length * sin(angle)); }
template <class T> complex<T> conj(complex<T> a) { return complex<T>(a.real(), -a.imag()); }

template <class T, T N> struct integral_constant {
  static constexpr T value = N;
  operator T() { return N; }
  T operator()() { return N; }
};
template <class A, class B> struct pair { A first; B second; };
template <class A, class B> pair<A, B> make_pair(A a, B b) { return pair<A, B>{a, b}; }

template <class T> pair<T, T> minmax(T a, T b) { return b < a ? make_pair(b, a) : make_pair(a, b); }
template <class A, class B> struct __tied {
  A *__a;
  B *__b;
  template <class P> void operator=(P both) { *__a = both.first; *__b = both.second; }
};
template <class A, class B> __tied<A, B> tie(A &a, B &b) { return {&a, &b}; }
template <class A, class B> pair<A, B> __deduce_pair(A a, B b) { return make_pair(a, b); }
template <class... A> struct tuple;
template <class A, class B> struct tuple<A, B> { A first; B second; };
template <class A, class B, class C> struct tuple<A, B, C> { A first; B second; C __third; };
template <class... A> tuple<A...> make_tuple(A... a) { return tuple<A...>{a...}; }
template <int N, class T> auto &get(T &all) {
  if constexpr (N == 0) return all.first;
  else if constexpr (N == 1) return all.second;
  else return all.__third;
}

template <class T, class... D> struct unique_ptr {
  typedef std::remove_extent_t<T> element_type;
  element_type *__p;
  unique_ptr() {}
  template <class... A> unique_ptr(element_type *p, A...) : __p(p) {}
  element_type *get() { return __p; }
  element_type *release() { return __p; }
  element_type *operator->() { return __p; }
  element_type &operator*() { return *__p; }
  element_type &operator[](size_t i) { return __p[i]; }
  void reset(element_type *p = 0) { __p = p; }
  operator bool() { return __p != 0; }
};
template <class T> using shared_ptr = unique_ptr<T>;
template <class T, class... A> unique_ptr<T> make_unique(A &&...a) {
  if constexpr (std::is_array_v<T>) return unique_ptr<T>(vector<std::remove_extent_t<T>>(a...).data());
  else return unique_ptr<T>(new T(a...));
}
template <class T, class... A> unique_ptr<T> make_shared(A &&...a) { return make_unique<T>(a...); }

// Operators as objects. `__update` is the atomic that does the same, and `__identity` leaves a value as it is.
#define OPERATOR(name, result, update, identity) \
  struct __##name { \
    static constexpr int __update = update; \
    template <class A, class B> auto operator()(A a, B b) { return result; } \
    template <class T> static T __identity() { return identity; } \
  }; \
  template <class... T> using name = __##name;
template <class T> struct numeric_limits;
template <class T> T __most() { return numeric_limits<T>::has_infinity ? numeric_limits<T>::infinity() : numeric_limits<T>::max(); }
template <class T> T __least() { return numeric_limits<T>::has_infinity ? -numeric_limits<T>::infinity() : numeric_limits<T>::min(); }
OPERATOR(plus, a + b, 0, T())
OPERATOR(minimum, b < a ? b : a, 2, __most<T>())
OPERATOR(maximum, a < b ? b : a, 3, __least<T>())
OPERATOR(bit_and, a & b, 4, ~T())
OPERATOR(bit_or, a | b, 5, T())
OPERATOR(bit_xor, a ^ b, 6, T())
OPERATOR(multiplies, a * b, 7, T(1))
OPERATOR(logical_and, a && b, 4, T(1))
OPERATOR(logical_or, a || b, 5, T())
OPERATOR(less, a < b, -1, T())
OPERATOR(greater, a > b, -1, T())
OPERATOR(minus, a - b, 1, T())

#define LIMITS(T, is_float, least, most, low, step) \
  template <> struct numeric_limits<T> { \
    static constexpr bool has_infinity = is_float, is_integer = !is_float, is_signed = low < 0; \
    static T min() { return least; } \
    static T max() { return most; } \
    static T lowest() { return low; } \
    static T epsilon() { return step; } \
    static T infinity() { return is_float ? 1.0 / 0.0 : 0.0; } \
    static T quiet_NaN() { return fabs(0.0 / 0.0); } \
  };
LIMITS(float, true, FLT_MIN, FLT_MAX, -FLT_MAX, FLT_EPSILON)
LIMITS(double, true, DBL_MIN, DBL_MAX, -DBL_MAX, DBL_EPSILON)
LIMITS(half, true, 6.103515625e-5, 65504.0, -65504.0, 0.0009765625)
LIMITS(int, false, INT_MIN, INT_MAX, INT_MIN, 0)
LIMITS(unsigned, false, 0, UINT_MAX, 0, 0)
LIMITS(long, false, LONG_MIN, LONG_MAX, LONG_MIN, 0)
LIMITS(size_t, false, 0, ULONG_MAX, 0, 0)
LIMITS(short, false, -32768, 32767, -32768, 0)
LIMITS(uint16_t, false, 0, 65535, 0, 0)
LIMITS(int8_t, false, -128, 127, -128, 0)
LIMITS(uint8_t, false, 0, 255, 0, 0)

// Algorithms.
template <class T> void __exchange(T &a, T &b) { T old = a; a = b; b = old; }
template <class T> void swap(T &a, T &b) { __exchange(a, b); }
template <class T> void swap(vector<T> &a, vector<T> &b) { a.swap(b); }
template <class C> auto begin(C &c) { if constexpr (std::is_class_v<C>) return c.begin(); else return &c[0]; }
template <class C> auto end(C &c) { if constexpr (std::is_class_v<C>) return c.end(); else return &c[0] + sizeof(c) / sizeof(c[0]); }
template <class T> long distance(T *first, T *last) { return last - first; }
template <class T, class U> void fill(T *first, T *last, U x) {
  T element = x;
  if constexpr (__is_plain<T>()) __repeat(first, &element, sizeof(T), last - first);
  else for (T *p = first; p != last; p++) *p = element;
}
template <class T, class U> void fill_n(T *first, size_t n, U x) { fill(first, first + n, x); }
template <class T, class U> U *copy(T *first, T *last, U *to) {
  if constexpr (std::is_same_v<T, U> && __is_plain<T>()) __copy(to, first, (last - first) * sizeof(T));
  else for (long i = 0; i < last - first; i++) to[i] = first[i];
  return to + (last - first);
}
template <class T, class U> U *copy_n(T *first, size_t n, U *to) { return copy(first, first + n, to); }
template <class T, class U> void iota(T *first, T *last, U x) { for (T *p = first; p != last; p++) *p = x++; }
template <class T, class F> void generate(T *first, T *last, F f) { for (T *p = first; p != last; p++) *p = f(); }
template <class T, class F> void for_each(T *first, T *last, F f) { for (T *p = first; p != last; p++) f(*p); }
template <class T, class U, class F> void transform(T *first, T *last, U *to, F f) { for (T *p = first; p != last; p++) *to++ = f(*p); }
template <class T, class U, class F> U accumulate(T *first, T *last, U x, F f) { for (T *p = first; p != last; p++) x = f(x, *p); return x; }
template <class T, class U> U accumulate(T *first, T *last, U x) { return accumulate(first, last, x, __plus()); }
template <class T, class U> U reduce(T *first, T *last, U x) { return accumulate(first, last, x); }
template <class T> T reduce(T *first, T *last) { return accumulate(first, last, T()); }
template <class T, class U, class V> V inner_product(T *first, T *last, U *other, V x) { for (T *p = first; p != last; p++) x += *p * *other++; return x; }
template <class T, class U, class V, class F = __plus> U *exclusive_scan(T *first, T *last, U *to, V x, F f = __plus()) {
  for (T *p = first; p != last; p++) { T next = *p; *to++ = x; x = f(x, next); }
  return to;
}
template <class T, class U, class F = __plus> U *inclusive_scan(T *first, T *last, U *to, F f = __plus()) {
  for (long i = 0; i < last - first; i++) to[i] = i ? f(to[i - 1], first[i]) : first[i];
  return to + (last - first);
}
template <class T, class U> U *partial_sum(T *first, T *last, U *to) { return inclusive_scan(first, last, to); }
template <class T, class U> long count(T *first, T *last, U x) { long n = 0; for (T *p = first; p != last; p++) n += *p == x; return n; }
template <class T, class F> long count_if(T *first, T *last, F f) { long n = 0; for (T *p = first; p != last; p++) n += f(*p) != 0; return n; }
template <class T, class U> bool equal(T *first, T *last, U *other) {
  for (T *p = first; p != last; p++) if (!(*p == *other++)) return false;
  return true;
}
template <class T> T *max_element(T *first, T *last) { T *best = first; for (T *p = first; p != last; p++) if (*best < *p) best = p; return best; }
template <class T> T *min_element(T *first, T *last) { T *best = first; for (T *p = first; p != last; p++) if (*p < *best) best = p; return best; }
template <class T, class F> T *min_element(T *first, T *last, F before) { T *best = first; for (T *p = first; p != last; p++) if (before(*p, *best)) best = p; return best; }
template <class T, class F> T *max_element(T *first, T *last, F before) { T *best = first; for (T *p = first; p != last; p++) if (before(*best, *p)) best = p; return best; }
template <class T, class F> T *partition_point(T *first, T *last, F is_before) {
  while (first != last) {
    T *middle = first + (last - first) / 2;
    if (is_before(*middle)) first = middle + 1;
    else last = middle;
  }
  return first;
}
template <class T, class U> T *lower_bound(T *first, T *last, U x) { return partition_point(first, last, [=](T it) { return it < x; }); }
template <class T, class U> T *upper_bound(T *first, T *last, U x) { return partition_point(first, last, [=](T it) { return !(x < it); }); }
template <class T> bool is_sorted(T *first, T *last) { for (long i = 1; i < last - first; i++) if (first[i] < first[i - 1]) return false; return true; }
template <class T> void reverse(T *first, T *last) { for (long i = 0; i < (last - first) / 2; i++) swap(first[i], last[-1 - i]); }
template <class T, class G> void shuffle(T *first, T *last, G &&) { for (long i = 1; i < last - first; i++) swap(first[i], first[__random() % (i + 1)]); }
template <class T, class F> void sort(T *first, T *last, F before) {
  for (long gap = (last - first) / 2; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11)
    for (long i = gap; i < last - first; i++)
      for (long j = i; j >= gap && before(first[j], first[j - gap]); j -= gap) swap(first[j], first[j - gap]);
}
template <class T> void sort(T *first, T *last) { sort(first, last, __less()); }
template <class T, class F> void stable_sort(T *first, T *last, F before) {
  for (T *p = first; p != last; p++)
    for (T *q = p; q != first && before(*q, q[-1]); q--) swap(*q, q[-1]);
}
template <class T> void stable_sort(T *first, T *last) { stable_sort(first, last, __less()); }
template <class T, class F> void qsort(T *first, size_t n, size_t size, F compare) {
  if (size != sizeof(T)) __unsupported();
  sort(first, first + n, [&](T &a, T &b) { return compare(&a, &b) < 0; });
}

// Random numbers are a user's data, so every generator and seed gives the same ones.
double __unit() { return (__random() >> 11) / 9007199254740992.0; }
int rand() { return __random() >> 33; }
long random() { return rand(); }
long lrand48() { return rand(); }
double drand48() { return __unit(); }
template <class T> void srand(T) {}
template <class T> void srandom(T) {}
template <class T> void srand48(T) {}
struct mt19937 {
  typedef size_t result_type;
  template <class... A> mt19937(A...) {}
  template <class T> void seed(T) {}
  size_t operator()() { return __random() >> 32; }
  static size_t min() { return 0; }
  static size_t max() { return 0xffffffff; }
};
typedef mt19937 mt19937_64, default_random_engine, minstd_rand, minstd_rand0, random_device;
template <class T = double> struct uniform_real_distribution {
  T __low, __high;
  uniform_real_distribution(T low = 0, T high = 1) : __low(low), __high(high) {}
  template <class G> T operator()(G &) { return __low + (__high - __low) * __unit(); }
};
template <class T = int> struct uniform_int_distribution {
  T __low, __high;
  uniform_int_distribution(T low = 0, T high = numeric_limits<T>::max()) : __low(low), __high(high) {}
  template <class G> T operator()(G &) { size_t count = (size_t)__high - __low + 1; return count ? __low + __random() % count : __random(); }
};
template <class T = double> struct normal_distribution {
  T __mean, __deviation;
  normal_distribution(T mean = 0, T deviation = 1) : __mean(mean), __deviation(deviation) {}
  template <class G> T operator()(G &) { return __mean + __deviation * 2 * (__unit() + __unit() + __unit() - 1.5); }
};

// Time, of which nothing is known.
struct __time {
  template <class... A> __time(A...) {}
  static __time now() { return __time(); }
  static __time zero() { return __time(); }
  __time time_since_epoch() { return __time(); }
  double count() { return __unknown(); }
  template <class T> __time operator-(T) { return __time(); }
  template <class T> __time operator+(T) { return __time(); }
  template <class T> __time operator/(T) { return __time(); }
  template <class T> void operator+=(T) {}
};
struct steady_clock : __time { typedef __time time_point, duration; };
typedef steady_clock high_resolution_clock, system_clock;
typedef __time nanoseconds, microseconds, milliseconds, seconds;
template <class... A> using duration = __time;
template <class... A> using time_point = __time;
template <class T> __time duration_cast(__time) { return __time(); }
typedef long time_t, clock_t;
struct timeval { long tv_sec, tv_usec; };
struct timespec { long tv_sec, tv_nsec; };
template <class Z> int gettimeofday(timeval *t, Z) { t->tv_sec = t->tv_usec = __unknown(); return 0; }
template <class C> int clock_gettime(C, timespec *t) { t->tv_sec = t->tv_nsec = __unknown(); return 0; }
template <class T> long time(T) { return __unknown(); }
long clock() { return __unknown(); }
double omp_get_wtime() { return __unknown(); }
