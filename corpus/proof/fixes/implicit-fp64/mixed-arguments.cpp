// Calls whose arguments must agree in type, so that one of them cannot become a float alone.
// fails at: none
#include <algorithm>
#include <cmath>
#include <sycl/sycl.hpp>

#include "../../check.hpp"

constexpr double gain = 1.1;

template <class Number>
Number blend(Number a, Number b) {
  return (a + b) / 2;
}

int main() {
  sycl::queue q;
  float *in = sycl::malloc_shared<float>(1, q), *out = sycl::malloc_shared<float>(9, q);
  *in = 2.5f;
  q.single_task([=] {
    const float x = *in;
    out[0] = std::max(x * 1.3, 1.);
    out[1] = sycl::fmin((double)x, 1e1);
    out[2] = sycl::pow(x + .7, 2.0);
    out[3] = sycl::clamp(x * gain, 0.0, gain);
    out[4] = blend(x * 0.3, 1.0);
    out[5] = sycl::fma(static_cast<double>(x), gain, -1.0e-1);
    out[6] = x > 0.3 ? x / 3. : -gain;
    out[7] = sycl::sqrt(2.0) * x;
    out[8] = (sycl::float2(x, 1.0f) * 0.3).x();
  });
  q.wait_and_throw();
  const double want[] = {3.25, 2.5, 10.24, 1.1, 0.875, 2.65, 2.5 / 3, std::sqrt(2) * 2.5, 0.75};
  proof::expect_each("out", out, 9, [&](int i) { return want[i]; }, 1e-6);
  return proof::verdict();
}
