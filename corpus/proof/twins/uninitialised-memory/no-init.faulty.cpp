// `no_init` lets the runtime drop the buffer's contents, which the kernel then adds to.
// fails at: none
#include <sycl/sycl.hpp>

#include <vector>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  std::vector<int> values(1024);
  proof::fill_with_samples(values.data(), 1024);
  sycl::buffer<int> totals(values.cbegin(), values.cend());
  q.submit([&](sycl::handler &h) {
    sycl::accessor total(totals, h, sycl::read_write, sycl::no_init);
    h.parallel_for(sycl::range<1>(1024), [=](sycl::id<1> i) { total[i] += 1; });
  });
  sycl::host_accessor result(totals, sycl::read_only);
  proof::expect_each("totals", &result[0], 1024, [](int i) { return proof::sample(i) + 1; });
  return proof::verdict();
}
