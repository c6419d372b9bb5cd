// The host reads shared memory that a kernel is still to write, and then a value that is still to be copied.
// fails at: all
#include <sycl/sycl.hpp>

#include "../../check.hpp"
#include "../../delay.hpp"

int main() {
  sycl::queue q{sycl::property::queue::in_order{}};
  int *squares = sycl::malloc_shared<int>(256, q), *total = sycl::malloc_device<int>(1, q);
  q.fill(squares, 0, 256).wait();
  proof::delay(q);
  q.submit([&](sycl::handler &h) {
    h.parallel_for(sycl::range<1>(256), [=](sycl::id<1> i) { squares[i] = i * i; });
  });
  for (int i = 0; i < 256; ++i) proof::expect("square", squares[i], i * i);

  int sum = 0;
  proof::delay(q);
  q.single_task([=] {
    *total = 0;
    for (int i = 0; i < 256; ++i) *total += squares[i];
  });
  q.memcpy(&sum, total, sizeof sum);
  proof::expect("sum", sum, 255 * 256 * 511 / 6);
  q.wait_and_throw();
  return proof::verdict();
}
