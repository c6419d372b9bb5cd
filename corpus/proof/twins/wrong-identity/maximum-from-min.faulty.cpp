// A maximum of negative numbers starts from the least positive one.
// fails at: all
#include <limits>
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  float *in = sycl::malloc_shared<float>(256, q);
  float *out = sycl::malloc_shared<float>(1, q);
  for (int i = 0; i < 256; ++i) in[i] = -proof::sample(i);
  q.single_task([=] {
    float best = std::numeric_limits<float>::min();
    for (int i = 0; i < 256; ++i) best = sycl::fmax(best, in[i]);
    *out = best;
  });
  q.wait_and_throw();
  proof::expect("maximum", *out, -1);
  return proof::verdict();
}
