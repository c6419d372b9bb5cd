// dpct's math takes mixed types, as CUDA's does and SYCL's does not.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>
#include <limits>

#include "../../check.hpp"

struct Inputs {
  int negative = -3, zero = 0, bits = 40;
  unsigned positive = 7;
  long long high_bit = 1LL << 40;
  float base = -1.5f, nan = std::numeric_limits<float>::quiet_NaN();
  double tenth = 0.1;
};

int main() {
  sycl::queue q;
  Inputs *in = sycl::malloc_shared<Inputs>(1, q);
  double *out = sycl::malloc_shared<double>(11, q);
  *in = Inputs{};
  q.single_task([=] {
    out[0] = dpct::min(in->negative, in->bits);
    out[1] = dpct::min(in->negative, in->positive);
    out[2] = dpct::max(in->base, in->tenth);
    out[3] = dpct::max(in->nan, in->base);
    out[4] = dpct::pow(in->base, 3);
    out[5] = dpct::pow(in->bits, 2);
    out[6] = dpct::pow(in->tenth, in->base);
    out[7] = dpct::clamp(in->bits, 0, 10);
    out[8] = dpct::ffs<int>(in->bits);
    out[9] = dpct::ffs<int>(in->zero);
    out[10] = dpct::ffs<long long int>(in->high_bit);
  });
  q.wait_and_throw();
  proof::expect("min", out[0], -3);
  proof::expect("min compares as unsigned", out[1], 7);
  proof::expect("max keeps the double", out[2], 0.1);
  proof::expect("max passes over a NaN", out[3], -1.5);
  proof::expect("pow of a negative base", out[4], -3.375, 1e-6);
  proof::expect("pow of integers", out[5], 1600, 1e-14);
  proof::expect("pow of mixed types", out[6], 31.622776601683793, 1e-14);
  proof::expect("clamp", out[7], 10);
  proof::expect("ffs", out[8], 4);
  proof::expect("ffs of zero", out[9], 0);
  proof::expect("ffs of 64 bits", out[10], 41);
  return proof::verdict();
}
