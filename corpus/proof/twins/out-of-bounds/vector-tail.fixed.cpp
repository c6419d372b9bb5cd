// The elements that do not fill a vector are loaded one by one.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  const int n = 1021;
  int *in = sycl::aligned_alloc_shared<int>(16, n, q);
  int *weights = sycl::malloc_shared<int>(256, q);
  proof::fill_with_samples(in, n);
  q.parallel_for(sycl::nd_range<1>(256, 64), [=](sycl::nd_item<1> it) {
    const int i = it.get_global_id(0);
    int weight = 0;
    if (4 * i + 4 <= n) {
      const sycl::int4 four = reinterpret_cast<const sycl::int4 *>(in)[i];
      for (int k = 0; k < 4; ++k) weight += 1 + (four[k] & 1);
    } else {
      for (int k = 4 * i; k < n; ++k) weight += 1 + (in[k] & 1);
    }
    weights[i] = weight;
  }).wait_and_throw();
  int got = 0, want = 0;
  for (int i = 0; i < 256; ++i) got += weights[i];
  for (int i = 0; i < n; ++i) want += 1 + (proof::sample(i) & 1);
  proof::expect("total", got, want);
  return proof::verdict();
}
