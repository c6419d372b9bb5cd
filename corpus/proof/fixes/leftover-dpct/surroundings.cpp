// One call may become several statements or a longer expression. It must still fit an `if`, a macro or a template.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>

#include "../../check.hpp"

#define ADD(address, value) dpct::atomic_fetch_add<sycl::access::address_space::generic_space>(address, value)
#define RELEASE(pointer) dpct::dpct_free(pointer, dpct::get_in_order_queue())
#define TIMES_TWO(x) (2 * (x))

template <class Number>
struct Array {
  Number *data = sycl::malloc_shared<Number>(4, dpct::get_in_order_queue());
  Array() { dpct::get_in_order_queue().fill(data, Number(0), 4).wait(); }
  ~Array() { RELEASE(data); }
};

template <class Number>
void add_pairs(Number *sums, const sycl::nd_item<3> &item_ct1) {
  const Number mine = item_ct1.get_local_id(2);
  const Number pair = mine + dpct::permute_sub_group_by_xor(item_ct1.get_sub_group(), mine, 1, 2);
  ADD(sums + 1, pair);
  dpct::atomic_fetch_add<Number, sycl::access::address_space::generic_space>(mine < 10 ? sums + 2 : sums + 3, 1);
}

int main() {
  sycl::queue &q_ct1 = dpct::get_in_order_queue();
  Array<int> whole;
  Array<float> real;
  int *const integers = whole.data;
  float *const floats = real.data;
  const dpct::dim3 grid = 1, block(64);
  q_ct1.parallel_for(sycl::nd_range<3>(grid * block, block), [=](sycl::nd_item<3> item_ct1) {
    add_pairs(integers, item_ct1);
    add_pairs(floats, item_ct1);
    int *cursor = integers;
    if (TIMES_TWO(dpct::atomic_fetch_add(cursor++, 1)) == 0) dpct::atomic_fetch_add(cursor, 1000);
  });

  int *spare = sycl::malloc_device<int>(1, q_ct1), branches = 0;
  for (int round = 0; round < 2; ++round)
    if (round == 1)
      dpct::dpct_free(spare, q_ct1);
    else
      ++branches;
  proof::expect("else", branches, 1);
  const int want[] = {64, 63 * 64 + 1000, 10, 54};
  proof::expect_each("int", integers, 4, [&](int i) { return want[i]; });
  proof::expect("float", floats[1], 63 * 64);
  proof::expect("a field is unsigned int", block.y - 2, 4294967295.0);
  return proof::verdict();
}
