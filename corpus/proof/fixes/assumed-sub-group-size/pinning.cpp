// Warp code in a lambda and in a functor, with no required sub-group size.
// fails at: 4 8 16
#include <sycl/sycl.hpp>

#include "../../check.hpp"

constexpr int warp_size = 32;

int warp_sum(const sycl::sub_group &sg, int value) {
  for (int mask = warp_size / 2; mask > 0; mask /= 2) value += sycl::permute_group_by_xor(sg, value, mask);
  return value;
}

struct Centre {
  const int *in;
  int *out;
  void operator()(sycl::nd_item<1> it) const {
    const int i = it.get_global_id(0);
    out[i] = warp_size * in[i] - warp_sum(it.get_sub_group(), in[i]);
  }
};

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(256, q), *out = sycl::malloc_shared<int>(512, q);
  proof::fill_with_samples(in, 256);
  q.parallel_for(sycl::nd_range<1>(256, 128), [=](sycl::nd_item<1> it) {
    out[it.get_global_id(0)] = warp_sum(it.get_sub_group(), in[it.get_global_id(0)]);
  });
  q.parallel_for(sycl::nd_range<1>(256, 128), Centre{in, out + 256});
  q.wait_and_throw();
  const auto sum = [](int i) { return proof::sum_of_samples(i / 32 * 32, 32); };
  proof::expect_each("sum", out, 256, sum);
  proof::expect_each("centred", out + 256, 256, [=](int i) { return 32 * proof::sample(i) - sum(i); });
  return proof::verdict();
}
