// Vendors' spellings of the required sizes, on lambdas and on a functor.
// fails at: none
#include <sycl/sycl.hpp>

#include "../../check.hpp"

void record_size(int *size, const sycl::nd_item<3> &it) {
  if (it.get_global_linear_id() == 0) *size = it.get_sub_group().get_max_local_range()[0];
}

struct Functor {
  int *size;
  [[intel::reqd_sub_group_size(64)]] void operator()(sycl::nd_item<3> it) const { record_size(size, it); }
};

int main() {
  sycl::queue q;
  int *sizes = sycl::malloc_shared<int>(4, q);
  const sycl::nd_range<3> range({1, 1, 128}, {1, 1, 128});
  q.parallel_for(range, [=](sycl::nd_item<3> it) [[intel::sub_group_size(4)]] { record_size(sizes, it); });
  q.parallel_for(range, [=](sycl::nd_item<3> it) __attribute__((intel_reqd_sub_group_size(16))) {
    record_size(sizes + 1, it);
  });
  q.parallel_for(range, [=](sycl::nd_item<3> it)
                            [[cl::reqd_work_group_size(1, 1, 128), intel::reqd_sub_group_size(32)]] {
    record_size(sizes + 2, it);
  });
  q.parallel_for(range, Functor{sizes + 3});
  q.wait_and_throw();
  const int want[] = {4, 16, 32, 64};
  proof::expect_each("size", sizes, 4, [&](int i) { return want[i]; });
  return proof::verdict();
}
