// Two sources must still share one in-order queue and one context: nothing else orders their kernels.
#include "stages.hpp"

#include "../../../check.hpp"

int main() {
  dpct::device_ext &dev_ct1 = dpct::get_current_device();
  sycl::queue &q_ct1 = dev_ct1.in_order_queue();
  int *doubled = sycl::malloc_shared<int>(256, q_ct1);
  int *values = count_up(256);
  q_ct1.parallel_for(sycl::range<1>(256), [=](sycl::id<1> i) { doubled[i] = 2 * values[i]; });
  dev_ct1.queues_wait_and_throw();
  proof::expect_each("doubled", doubled, 256, [](int i) { return 2 * (i + 1); });
  proof::expect("one queue", q_ct1 == queue_of_stages(), true);
  proof::expect("in order", q_ct1.is_in_order(), true);
  proof::expect("one context", sycl::get_pointer_type(values, q_ct1.get_context()) == sycl::usm::alloc::device, true);
  dpct::dpct_free(values, q_ct1);
  dpct::dpct_free(doubled, q_ct1);
  return proof::verdict();
}
