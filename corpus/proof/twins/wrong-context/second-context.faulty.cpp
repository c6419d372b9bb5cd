// Memory of the default context is used by a queue of a new one.
// fails at: none
#include <sycl/sycl.hpp>

#include "../../check.hpp"

int main() {
  sycl::queue first;
  sycl::queue second(sycl::context(first.get_device()), first.get_device());
  int *cells = sycl::malloc_shared<int>(1024, first);
  second.parallel_for(sycl::range<1>(1024), [=](sycl::id<1> i) { cells[i] = i; }).wait();
  proof::expect_each("cells", cells, 1024, [](int i) { return i; });
  return proof::verdict();
}
