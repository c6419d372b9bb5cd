// The approximate functions take floats, so they convert arguments that the precise ones, or `/`, would not.
// fails at: all
#include <cmath>
#include <sycl/sycl.hpp>

#include "../../check.hpp"

#define RATIO(a, b) sycl::native::divide(a, b)

template <class Number>
float decay(Number time) {
  using sycl::native::exp;
  return exp(-time);
}

int main() {
  sycl::queue q;
  int *whole = sycl::malloc_shared<int>(1, q);
  float *real = sycl::malloc_shared<float>(1, q), *out = sycl::malloc_shared<float>(9, q);
  *whole = 7;
  *real = 61.3f;
  q.single_task([=] {
    const int seven = *whole;
    const float x = *real;
    out[0] = sycl::native::divide(seven, 2);
    out[1] = sycl::native::recip(seven);
    out[2] = sycl::native::sqrt(seven);
    out[3] = sycl::native::powr(x, 2);
    out[4] = RATIO(seven + 2, seven - 3);
    out[5] = decay(x);
    out[6] = decay(seven);
    out[7] = sycl::native::recip(sycl::float2(x, 4.0f)).y();
    out[8] = sycl::native::exp(sycl::float4(-x)).z();
  });
  q.wait_and_throw();
  const double x = *real;
  const double want[] = {3.5, 1 / 7.0, std::sqrt(7), x * x, 2.25, std::exp(-x), std::exp(-7), 0.25, std::exp(-x)};
  proof::expect_each("out", out, 9, [&](int i) { return want[i]; }, 1e-6);
  return proof::verdict();
}
