// The copy is finished before the vector goes.
#include <sycl/sycl.hpp>
#include <vector>

#include "../../check.hpp"
#include "../../delay.hpp"

void upload(sycl::queue &q, int *data) {
  std::vector<int> staged(1024);
  proof::fill_with_samples(staged.data(), 1024);
  q.memcpy(data, staged.data(), 1024 * sizeof(int)).wait();
}

int main() {
  sycl::queue q{sycl::property::queue::in_order{}};
  int *data = sycl::malloc_shared<int>(1024, q);
  proof::delay(q);
  upload(q, data);
  q.wait_and_throw();
  proof::expect_each("data", data, 1024, proof::sample);
  return proof::verdict();
}
