// Work-items leave a loop with a barrier, or skip part of it, at different times.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *out = sycl::malloc_shared<int>(64, q);
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> slots(16, h);
    h.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {
      const int t = it.get_local_id(0);
      int total = 0;
#pragma unroll 2
      for (int step = 0; step < 16; ++step) {
        if (t == 63) slots[step] = step + 1;
        if (step * 4 > t) break;
        if (t % 2 == 0 && step % 3 == 0) continue;
        sycl::group_barrier(it.get_group());
        total += slots[step];
      }
      out[t] = total;
    });
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 64, [](int t) {
    int total = 0;
    for (int step = 0; step * 4 <= t; ++step) total += t % 2 == 0 && step % 3 == 0 ? 0 : step + 1;
    return total;
  });
  return proof::verdict();
}
