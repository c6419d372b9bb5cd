// The kernel has the range of the sub-buffer.
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int values[512];
  proof::fill_with_samples(values, 512);
  {
    sycl::buffer<int> whole(values, sycl::range<1>(512));
    sycl::buffer<int> half(whole, sycl::id<1>(0), sycl::range<1>(256));
    q.submit([&](sycl::handler &h) {
      sycl::accessor part(half, h, sycl::read_write);
      h.parallel_for(half.get_range(), [=](sycl::id<1> i) { part[i] = 0; });
    });
  }
  proof::expect_each("values", values, 512, [](int i) { return i < 256 ? 0 : proof::sample(i); });
  return proof::verdict();
}
