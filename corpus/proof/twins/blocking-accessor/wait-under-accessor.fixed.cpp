// The host accessor ends before the kernel is submitted.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  sycl::buffer<int> values{sycl::range<1>(1)};
  {
    sycl::host_accessor seed(values);
    seed[0] = 21;
  }
  q.submit([&](sycl::handler &h) {
    sycl::accessor cells(values, h, sycl::read_write);
    h.single_task([=] { cells[0] *= 2; });
  });
  q.wait();
  proof::expect("value", sycl::host_accessor(values)[0], 42);
  return proof::verdict();
}
