// Chooses a device by number and asks about it, as `cudaSetDevice` and `cudaGetDeviceProperties` did.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>
#include <cstring>

#include "../../check.hpp"

int main() {
  const int count = dpct::device_count();
  proof::expect("count", count, sycl::device::get_devices().size());
  dpct::select_device(count - 1);
  proof::expect("current", dpct::get_current_device_id(), count - 1);

  dpct::device_info properties;
  dpct::get_device(count - 1).get_device_info(properties);
  const sycl::device device = dpct::get_in_order_queue().get_device();
  namespace info = sycl::info::device;
  proof::expect("units", properties.get_max_compute_units(), device.get_info<info::max_compute_units>());
  proof::expect("work-group", properties.get_max_work_group_size(), device.get_info<info::max_work_group_size>());
  proof::expect("memory", properties.get_global_mem_size(), device.get_info<info::global_mem_size>());
  proof::expect("kHz", properties.get_max_clock_frequency(), 1000 * device.get_info<info::max_clock_frequency>());
  proof::expect("sub-group", properties.get_max_sub_group_size(), 64);
  proof::expect("name", std::strcmp(properties.get_name(), device.get_info<info::name>().c_str()), 0);
  proof::expect("OpenCL 3.0", 10 * properties.get_major_version() + properties.get_minor_version(), 30);

  int *answer = sycl::malloc_shared<int>(1, dpct::get_in_order_queue());
  dpct::get_in_order_queue().single_task([=] { *answer = 42; });
  dpct::get_current_device().queues_wait_and_throw();
  proof::expect("answer", *answer, 42);
  return proof::verdict();
}
