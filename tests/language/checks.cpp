// Each CHECK is a launch that is invalid in one way if it holds, and in another if it does not.
#include <sycl/sycl.hpp>

#define JOIN(a, b) a##b
#define NAMED(line) JOIN(check, line)
#define CHECK(...)                                                            \
  void NAMED(__LINE__)(sycl::queue &q) {                                      \
    if (__VA_ARGS__)                                                          \
      q.parallel_for(sycl::nd_range<1>(7, 2), [](sycl::nd_item<1>) {});       \
    else                                                                      \
      q.parallel_for(sycl::nd_range<1>(8192, 8192), [](sycl::nd_item<1>) {}); \
  }

#include "constants.cpp"
