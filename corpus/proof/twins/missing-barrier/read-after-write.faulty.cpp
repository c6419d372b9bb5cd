// Reverses a tile in local memory with no barrier between the stores and the loads.
// fails at: all
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q);
  int *out = sycl::malloc_shared<int>(1024, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 1024).wait();
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> tile(128, h);
    h.parallel_for(sycl::nd_range<1>(1024, 128), [=](sycl::nd_item<1> it) {
      const int i = it.get_global_id(0), t = it.get_local_id(0);
      tile[t] = in[i];
      out[i] = tile[127 - t];
    });
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 1024, [](int i) { return proof::sample(i ^ 127); });
  return proof::verdict();
}
