// A scan whose loop has no braces, and whose every step reads what a neighbour overwrites.
// fails at: 4 8 16 32
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *data = sycl::malloc_shared<int>(256, q);
  proof::fill_with_samples(data, 256);
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> tile(64, h);
    h.parallel_for(sycl::nd_range<1>(256, 64), [=](sycl::nd_item<1> it) {
      const int t = it.get_local_id(0);
      tile[t] = data[it.get_global_id(0)];
      for (int reach = 1; reach < 64; reach *= 2)
        if (t >= reach) tile[t] += tile[t - reach];
      data[it.get_global_id(0)] = tile[t];
    });
  });
  q.wait_and_throw();
  proof::expect_each("data", data, 256, [](int i) { return proof::sum_of_samples(i / 64 * 64, i % 64 + 1); });
  return proof::verdict();
}
