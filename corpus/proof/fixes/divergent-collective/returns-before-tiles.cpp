// Two returns come before a loop over tiles. Those who left must neither load nor store.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

void weigh(const int *in, int *out, int n, int rounds, int *tile, sycl::nd_item<1> it) {
  const int t = it.get_local_id(0), i = it.get_global_id(0);
  int round;
  if (i >= n) return;
  const auto own = in[i];
  if (own % 5 == 0 && t > 0) {
    out[i] = -1;
    return;
  }
  int total = 0, share = 1000 / own;
  for (round = 0; round < rounds; ++round) {
    if (t == 0) tile[0] = in[round];
    it.barrier(sycl::access::fence_space::local_space);
    total += tile[0] * own;
    it.barrier(sycl::access::fence_space::local_space);
  }
  out[i] = total + share;
}

int main() {
  sycl::queue q;
  const int n = 200;
  int *in = sycl::malloc_shared<int>(n, q), *out = sycl::malloc_shared<int>(256, q);
  proof::fill_with_samples(in, n);
  q.fill(out, 0, 256).wait();
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> tile(1, h);
    h.parallel_for(sycl::nd_range<1>(256, 64), [=](sycl::nd_item<1> it) { weigh(in, out, n, 3, &tile[0], it); });
  });
  q.wait_and_throw();
  proof::expect_each("out", out, 256, [](int i) {
    const int own = proof::sample(i);
    return i >= n ? 0 : own % 5 == 0 && i % 64 > 0 ? -1 : proof::sum_of_samples(0, 3) * own + 1000 / own;
  });
  return proof::verdict();
}
