// The host reads a copy.
#include <sycl/sycl.hpp>
#include <vector>

#include "../../check.hpp"

int main() {
  sycl::queue q;
  int *data = sycl::malloc_device<int>(1024, q);
  q.parallel_for(sycl::range<1>(1024), [=](sycl::id<1> i) { data[i] = i + 1; }).wait();
  std::vector<int> copy(1024);
  q.copy(data, copy.data(), 1024).wait();
  for (int i = 0; i < 1024; ++i) proof::expect("data", copy[i], i + 1);
  sycl::free(data, q);
  return proof::verdict();
}
