// Files, streams and the command line's options.

// Output. A stream is a number: 1 and 2 are the standard ones, and 3 is any file.
struct FILE {};
FILE *__get_stdout() { return (FILE *)1; }
FILE *__get_stderr() { return (FILE *)2; }
FILE *fopen(const char *, const char *) { return (FILE *)3; }
int fclose(FILE *) { return 0; }
int fflush(FILE *) { return 0; }
template <class... A> int printf(A... a) { __print(1, a...); return 0; }
template <class... A> int fprintf(FILE *to, A... a) { __print((long)to, a...); return 0; }
int puts(const char *s) { return printf(s); }
int putchar(int c) { return printf(c); }
int fputs(const char *s, FILE *to) { return fprintf(to, s); }
int fputc(int c, FILE *to) { return fprintf(to, c); }
// The text is for a name or a message, and no result.
int sprintf(char *to, auto...) { return *to = 0; }
int snprintf(char *to, auto...) { return *to = 0; }
void setbuf(auto...) {}
void perror(const char *) {}
size_t fwrite(const void *p, size_t size, size_t n, FILE *) { __read(p, size * n); return n; }
template <class T> void __returned(T x) { __print(1, "the result", x); }
struct __manipulator { template <class... A> __manipulator(A...) {} };
typedef __manipulator setw, setprecision, setfill;
#define MANIPULATOR(name) __manipulator __get_##name() { return __manipulator(); }
MANIPULATOR(endl) MANIPULATOR(flush) MANIPULATOR(fixed) MANIPULATOR(scientific) MANIPULATOR(hex) MANIPULATOR(dec)
MANIPULATOR(left) MANIPULATOR(right) MANIPULATOR(boolalpha)
struct ostream {
  int __stream = 3;
  template <class... A> ostream(A...) {}
  ostream operator<<(string s) { __print(__stream, s.__text); return *this; }
  template <class T> ostream operator<<(T x) { __print(__stream, x); return *this; }
  template <class... A> void open(A...) {}
  template <class... A> void precision(A...) {}
  template <class... A> void setf(A...) {}
  template <class... A> void width(A...) {}
  void write(const char *p, size_t n) { __read(p, n); }
  void close() {}
  void flush() {}
  bool is_open() { return true; }
  bool good() { return true; }
  bool fail() { return false; }
  operator bool() { return true; }
};
typedef ostream ofstream;
// What it holds is for a name or a message.
struct ostringstream {
  template <class T> ostringstream operator<<(T) { return *this; }
  string str() { return string(); }
};
ostream __standard_stream(int number) { ostream s; s.__stream = number; return s; }
ostream __get_cout() { return __standard_stream(1); }
ostream __get_cerr() { return __standard_stream(2); }

// Input. Every file holds made-up numbers, and never ends. Its first integers are likely to be sizes, and are large
// enough for the later ones to be indices.
int __integers_read;
template <class T> void __take(T *to) {
  if constexpr (std::is_floating_point_v<T>) *to = 0.25 + 3.5 * __unit();
  else if constexpr (sizeof(T) == 1) *to = __random() >> 57;
  else if constexpr (__is_number<T>()) *to = __integers_read++ < 4 ? 20 + __random() % 20 : 1 + __random() % 8;
  else __unsupported_file();
}
template <class T> size_t fread(T *to, size_t size, size_t n, FILE *) {
  if constexpr (std::is_void_v<T>) __unsupported_file();
  else for (size_t i = 0; i < size * n / sizeof(T); i++) __take(to + i);
  return n;
}
template <class T> void __scan(T *to) { if constexpr (sizeof(T) == 1) __unsupported_file(); else __take(to); }
template <class... A> int fscanf(FILE *, const char *, A... to) { (__scan(to), ...); return sizeof...(A); }
char *fgets(char *to, int, FILE *) { __unsupported_file(); return to; }
int fseek(auto...) { return 0; }
void rewind(FILE *) {}
int ferror(FILE *) { return 0; }
struct ifstream {
  template <class... A> ifstream(A...) {}
  template <class T> ifstream operator>>(T &x) { __scan(&x); return *this; }
  template <class... A> void open(A...) {}
  void close() {}
  bool is_open() { return true; }
  bool good() { return true; }
  bool fail() { return false; }
  operator bool() { return true; }
};

// Options have one letter each, and come first.
char *optarg;
int optind = 1, opterr, optopt;
int getopt(int count, char **words, const char *letters) {
  __options(letters);
  if (optind >= count || words[optind][0] != '-') return -1;
  const char *letter = strchr(letters, words[optind++][1]);
  if (!letter) return '?';
  if (letter[1] == ':') optarg = words[optind++];
  return *letter;
}
int getopt_long(int count, char **words, const char *letters, auto...) { return getopt(count, words, letters); }
struct option { const char *name; int has_arg; int *flag; int val; };
enum { no_argument, required_argument, optional_argument };
