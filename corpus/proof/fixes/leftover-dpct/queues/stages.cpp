#include "stages.hpp"

#include "../../../delay.hpp"

int *count_up(int n) {
  int *values = sycl::malloc_device<int>(n, dpct::get_in_order_queue());
  proof::delay(dpct::get_in_order_queue());
  dpct::get_in_order_queue().parallel_for(sycl::range<1>(n), [=](sycl::id<1> i) { values[i] = i + 1; });
  return values;
}

sycl::queue &queue_of_stages() { return dpct::get_default_queue(); }
