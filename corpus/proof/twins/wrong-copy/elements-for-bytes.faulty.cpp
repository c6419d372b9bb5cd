// The copy back is given a count of elements, so only a quarter returns.
// fails at: all
#include <sycl/sycl.hpp>
#include <vector>

#include "../../check.hpp"

int main() {
  sycl::queue q{sycl::property::queue::in_order{}};
  int *device = sycl::malloc_device<int>(1024, q);
  std::vector<int> host(1024);
  q.parallel_for(sycl::range<1>(1024), [=](sycl::id<1> i) { device[i] = i + 1; });
  q.memcpy(host.data(), device, 1024).wait();
  proof::expect_each("host", host.data(), 1024, [](int i) { return i + 1; });
  return proof::verdict();
}
