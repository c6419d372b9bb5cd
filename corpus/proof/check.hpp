// How each program checks its own results.
#ifndef PROOF_CHECK_HPP
#define PROOF_CHECK_HPP

#include <cstdio>

namespace proof {

inline int checks = 0;
inline int failures = 0;

// `tolerance` is relative. A NaN is never right.
inline void expect(const char *what, double got, double want, double tolerance = 0) {
  const double slack = tolerance * (want < 0 ? -want : want);
  ++checks;
  if (got >= want - slack && got <= want + slack) return;
  if (++failures <= 3) std::printf("%s: got %.17g, want %.17g\n", what, got, want);
}

template <class T, class Want>
void expect_each(const char *what, const T *got, int count, Want want, double tolerance = 0) {
  for (int i = 0; i < count; ++i) expect(what, got[i], want(i), tolerance);
}

// Small whole numbers with no short period, so that sums are exact and a misplaced value shows.
inline int sample(int i) { return i * 7919 % 251 + 1; }

inline int sum_of_samples(int first, int count) {
  int sum = 0;
  for (int i = first; i < first + count; ++i) sum += sample(i);
  return sum;
}

template <class T>
void fill_with_samples(T *values, int count) {
  for (int i = 0; i < count; ++i) values[i] = sample(i);
}

// The runner reads this line, so a program that leaves early does not pass.
inline int verdict() {
  std::printf("%d of %d results are wrong\n", failures, checks);
  std::fflush(stdout);
  return failures != 0;
}

} // namespace proof

#endif
