// Each atomic gives the old value, and `atomicInc` wraps at its bound.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>

#include "../../check.hpp"

struct Totals {
  int sum = 0, debt = 0, least = 999, most = 0, last = -1, owner = -1, winners = 0, tickets = 0, replaced = 0;
  unsigned any = 0, all = ~0u, parity = 0, wrapped = 0;
  float halves = 0;
};

void gather(const int *in, Totals *totals, int *local_sum, const sycl::nd_item<1> &it) {
  constexpr auto generic = sycl::access::address_space::generic_space;
  const int i = it.get_global_id(0), value = in[i];
  if (it.get_local_id(0) == 0) *local_sum = 0;
  sycl::group_barrier(it.get_group());
  dpct::atomic_fetch_add<sycl::access::address_space::generic_space>(local_sum, value);
  sycl::group_barrier(it.get_group());
  if (it.get_local_id(0) == 0) dpct::atomic_fetch_add(&totals->sum, *local_sum);
  dpct::atomic_fetch_sub<sycl::access::address_space::generic_space>(&totals->debt, value);
  dpct::atomic_fetch_min<int, sycl::access::address_space::generic_space>(&totals->least, value);
  dpct::atomic_fetch_max<generic>(&totals->most, value);
  dpct::atomic_fetch_or(&totals->any, 1u << i % 20);
  dpct::atomic_fetch_and(&totals->all, ~(1u << i % 20));
  dpct::atomic_fetch_xor(&totals->parity, i + 1);
  dpct::atomic_fetch_add(&totals->halves, 0.5f);
  dpct::atomic_fetch_add(&totals->replaced, dpct::atomic_exchange(&totals->last, i));
  dpct::atomic_fetch_add(&totals->tickets, dpct::atomic_fetch_compare_inc(&totals->wrapped, 99));
  if (dpct::atomic_compare_exchange_strong<sycl::access::address_space::generic_space>(&totals->owner, -1, i) == -1)
    dpct::atomic_fetch_add(&totals->winners, 1);
}

int main() {
  sycl::queue q;
  int *in = sycl::malloc_shared<int>(256, q);
  Totals *totals = sycl::malloc_shared<Totals>(1, q);
  proof::fill_with_samples(in, 256);
  *totals = Totals{};
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int, 1> local_sum(1, h);
    h.parallel_for(sycl::nd_range<1>(256, 64), [=](sycl::nd_item<1> it) { gather(in, totals, &local_sum[0], it); });
  });
  q.wait_and_throw();
  proof::expect("add", totals->sum, proof::sum_of_samples(0, 256));
  proof::expect("sub", totals->debt, -proof::sum_of_samples(0, 256));
  proof::expect("min", totals->least, 1);
  proof::expect("max", totals->most, 251);
  proof::expect("or", totals->any, 0xfffff);
  proof::expect("and", totals->all, 0xfff00000);
  proof::expect("xor", totals->parity, 256);
  proof::expect("float", totals->halves, 128);
  proof::expect("exchange", totals->replaced + totals->last, 255 * 256 / 2 - 1);
  proof::expect("inc", totals->wrapped, 56);
  proof::expect("old values of inc", totals->tickets, 2 * (99 * 100 / 2) + 55 * 56 / 2);
  proof::expect("compare and swap", totals->winners, 1);
  return proof::verdict();
}
