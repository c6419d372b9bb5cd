// A capability check passes quietly, or throws. A CPU is no accelerator and no GPU.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>
#include <stdexcept>

#include "../../check.hpp"

int main() {
  sycl::queue &q_ct1 = dpct::get_in_order_queue();
  double *third = sycl::malloc_shared<double>(1, q_ct1);
  *third = 1;
  dpct::has_capability_or_fail(q_ct1.get_device(), {sycl::aspect::fp64});
  q_ct1.single_task([=] { *third /= 3; }).wait();
  proof::expect("third", *third, 1.0 / 3);

  int refusals = 0;
  try {
    dpct::has_capability_or_fail(q_ct1.get_device(), {sycl::aspect::fp64, sycl::aspect::gpu});
  } catch (const std::runtime_error &) {
    ++refusals;
  }
  try {
    dpct::get_device(dpct::get_device_id(q_ct1.get_device())).has_capability_or_fail({sycl::aspect::accelerator});
  } catch (const std::runtime_error &) {
    ++refusals;
  }
  proof::expect("refusals", refusals, 2);
  return proof::verdict();
}
