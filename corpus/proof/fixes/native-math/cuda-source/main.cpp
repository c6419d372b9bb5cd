// The CUDA original beside this file shows that `exp` was precise, so the safe fixes restore it.
// fails at: all
// flags: --fix --cuda-source fixes/native-math/cuda-source
#include <cmath>
#include <sycl/sycl.hpp>

#include "../../../check.hpp"

void decay(const float *time, float *level, const sycl::nd_item<3> &item_ct1) {
  const int i = item_ct1.get_group(2) * item_ct1.get_local_range(2) + item_ct1.get_local_id(2);
  level[i] = sycl::native::exp(-time[i]);
}

int main() {
  sycl::queue q;
  float *time = sycl::malloc_shared<float>(256, q), *level = sycl::malloc_shared<float>(256, q);
  for (int i = 0; i < 256; ++i) time[i] = 0.3f * proof::sample(i);
  q.parallel_for(sycl::nd_range<3>({1, 1, 256}, {1, 1, 64}),
                 [=](sycl::nd_item<3> item_ct1) { decay(time, level, item_ct1); });
  q.wait_and_throw();
  proof::expect_each("level", level, 256, [=](int i) { return std::exp(-double(time[i])); }, 1e-6);
  return proof::verdict();
}
