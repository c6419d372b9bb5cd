// Approximate math, written in full, through an alias and through a macro.
// fails at: all
#include <cmath>
#include <sycl/sycl.hpp>

#include "../../check.hpp"

namespace approximate = sycl::native;
#define SINE(x) sycl::native::sin(x)

int main() {
  sycl::queue q;
  const int n = 256;
  float *x = sycl::malloc_shared<float>(n, q), *out = sycl::malloc_shared<float>(7 * n, q);
  for (int i = 0; i < n; ++i) x[i] = 0.3f * proof::sample(i) + 2.0f;
  q.parallel_for(sycl::range<1>(n), [=](sycl::id<1> i) {
    out[i] = sycl::native::exp(-x[i]);
    out[n + i] = approximate::log(x[i]);
    out[2 * n + i] = SINE(x[i]);
    out[3 * n + i] = 3.0f / sycl::native::recip(x[i] + 1.0f);
    out[4 * n + i] = 2.0f / sycl::native::divide(x[i] - 1.0f, x[i] + 1.0f);
    out[5 * n + i] = sycl::half_precision::rsqrt(x[i]);
    out[6 * n + i] = sycl::fast_length(sycl::float2(x[i], 1.0f));
  });
  q.wait_and_throw();
  const double tolerance = 1e-6;
  const auto at = [=](int i) -> double { return x[i]; };
  proof::expect_each("exp", out, n, [=](int i) { return std::exp(-at(i)); }, tolerance);
  proof::expect_each("log", out + n, n, [=](int i) { return std::log(at(i)); }, tolerance);
  proof::expect_each("sin", out + 2 * n, n, [=](int i) { return std::sin(at(i)); }, tolerance);
  proof::expect_each("recip", out + 3 * n, n, [=](int i) { return 3 * (at(i) + 1); }, tolerance);
  proof::expect_each("divide", out + 4 * n, n, [=](int i) { return 2 * (at(i) + 1) / (at(i) - 1); }, tolerance);
  proof::expect_each("rsqrt", out + 5 * n, n, [=](int i) { return 1 / std::sqrt(at(i)); }, tolerance);
  proof::expect_each("length", out + 6 * n, n, [=](int i) { return std::hypot(at(i), 1.0); }, tolerance);
  return proof::verdict();
}
