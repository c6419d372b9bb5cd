// The next round refills the tile while others still read it.
// fails at: all
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(1024, q);
  int *out = sycl::malloc_shared<int>(128, q);
  proof::fill_with_samples(in, 1024);
  q.fill(out, 0, 128).wait();
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> tile(128, h);
    h.parallel_for(sycl::nd_range<1>(128, 128), [=](sycl::nd_item<1> it) {
      const int t = it.get_local_id(0);
      int sum = 0;
      for (int first = 0; first < 1024; first += 128) {
        tile[t] = in[first + t];
        sycl::group_barrier(it.get_group());
        for (int k = 0; k < 128; ++k) sum += tile[k];
      }
      out[t] = sum;
    });
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 128, [](int) { return proof::sum_of_samples(0, 1024); });
  return proof::verdict();
}
