// Doubles slip into a float kernel. This device has fp64, so they show only in the last bit of a result.
// fails at: all
#include <cmath>
#include <sycl/sycl.hpp>

#include "../../check.hpp"

#define DAMPING 0.9

template <class Real>
void scale(sycl::queue &q, const Real *x, Real *out, int n) {
  q.parallel_for(sycl::range<1>(n), [=](sycl::id<1> i) { out[i] = x[i] * 0.1; });
}

int main() {
  sycl::queue q;
  const int n = 256;
  float *x = sycl::malloc_shared<float>(n, q), *out = sycl::malloc_shared<float>(6 * n, q);
  double *wide = sycl::malloc_shared<double>(2 * n, q);
  proof::fill_with_samples(x, n);
  proof::fill_with_samples(wide, n);
  q.parallel_for(sycl::range<1>(n), [=](sycl::id<1> id) {
    const int i = id;
    out[i] = x[i] * 0.3;
    out[n + i] = x[i] * DAMPING;
    out[2 * n + i] = x[i] * M_PI;
    out[3 * n + i] = std::pow(x[i], 2);
    out[4 * n + i] = x[i] * std::sqrt(i);
  });
  scale(q, x, out + 5 * n, n);
  scale(q, wide, wide + n, n);
  q.wait_and_throw();
  proof::expect_each("literal", out, n, [=](int i) { return x[i] * 0.3f; });
  proof::expect_each("macro", out + n, n, [=](int i) { return x[i] * 0.9f; });
  proof::expect_each("M_PI", out + 2 * n, n, [=](int i) { return x[i] * 3.14159265f; });
  proof::expect_each("pow", out + 3 * n, n, [=](int i) { return x[i] * x[i]; }, 1e-6);
  proof::expect_each("sqrt", out + 4 * n, n, [=](int i) { return x[i] * std::sqrt(i); }, 1e-6);
  proof::expect_each("float instance", out + 5 * n, n, [=](int i) { return x[i] * 0.1f; });
  proof::expect_each("double instance", wide + n, n, [=](int i) { return wide[i] * 0.1; });
  proof::expect("the macro in host code", DAMPING, 0.9);
  return proof::verdict();
}
