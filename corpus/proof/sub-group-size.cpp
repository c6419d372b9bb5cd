// Checks that the device gives a kernel the sub-group size that the runner asks for. Every other result rests on that.
#include <cstdlib>
#include <sycl/sycl.hpp>

#include "check.hpp"

int main() {
  sycl::queue q;
  int *size = sycl::malloc_shared<int>(1, q);
  q.parallel_for(sycl::nd_range<1>(128, 128), [=](sycl::nd_item<1> it) {
    const int lanes = sycl::reduce_over_group(it.get_sub_group(), 1, sycl::plus<int>());
    if (it.get_group().leader()) *size = lanes;
  });
  q.wait_and_throw();
  proof::expect("sub-group size", *size, std::atoi(std::getenv("CL_CONFIG_CPU_VECTORIZER_MODE")));
  return proof::verdict();
}
