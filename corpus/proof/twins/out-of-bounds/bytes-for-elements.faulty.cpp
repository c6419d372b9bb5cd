// A block of bytes is sized in elements, so the tile runs into the next block.
// fails at: all
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(256, q);
  int *out = sycl::malloc_shared<int>(256, q);
  proof::fill_with_samples(in, 256);
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<unsigned char, 1> first(256, h), second(256, h);
    h.parallel_for(sycl::nd_range<1>(256, 256), [=](sycl::nd_item<1> it) {
      const int t = it.get_local_id(0);
      int *values = reinterpret_cast<int *>(&first[0]), *doubles = reinterpret_cast<int *>(&second[0]);
      values[t] = in[t];
      sycl::group_barrier(it.get_group());
      doubles[t] = 2 * in[t];
      sycl::group_barrier(it.get_group());
      out[t] = values[255 - t] + doubles[255 - t];
    });
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 256, [](int i) { return 3 * proof::sample(255 - i); });
  return proof::verdict();
}
