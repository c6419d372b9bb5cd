// dpct's copies and its `dpct_free` wait, as CUDA's did. Each follows slow work here, so a lost wait shows.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>

#include "../../check.hpp"
#include "../../delay.hpp"

static dpct::constant_memory<int, 1> weights(sycl::range<1>(4), {2, 3, 5, 7});

int main() {
  sycl::queue &q_ct1 = dpct::get_in_order_queue();
  int samples[256], copied[256] = {};
  proof::fill_with_samples(samples, 256);
  int *data = (int *)dpct::dpct_malloc(sizeof samples);
  dpct::dpct_memset(data, 1, sizeof samples);
  dpct::async_dpct_memcpy(data, samples, sizeof samples / 2, dpct::host_to_device);
  proof::delay(q_ct1);
  dpct::dpct_memcpy(copied, data, sizeof samples, dpct::device_to_host);
  const auto stored = [](int i) { return i < 128 ? proof::sample(i) : 0x01010101; };
  proof::expect_each("copied", copied, 256, stored);

  const int factors[] = {2, 3, 5, 7};
  int *weighted = sycl::malloc_shared<int>(256, q_ct1);
  weights.init();
  const int *weights_ptr_ct1 = weights.get_ptr();
  proof::delay(q_ct1);
  q_ct1.parallel_for(sycl::range<1>(256), [=](sycl::id<1> i) { weighted[i] = data[i] * weights_ptr_ct1[i % 4]; });
  dpct::dpct_free(data, q_ct1);
  proof::expect_each("weighted", weighted, 256, [&](int i) { return stored(i) * factors[i % 4]; });
  return proof::verdict();
}
