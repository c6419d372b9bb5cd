// dpct's macros. Where the program reads an error code, an exception must still become one.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>
#include <cstdlib>
#include <stdexcept>

#include "../../check.hpp"

#define CHECK(call) \
  if ((call) != 0) std::exit(1)

struct __dpct_align__(16) Pair {
  float first, second;
};

__dpct_inline__ float circumference(float radius) { return 2 * DPCT_PI_F * radius; }

__dpct_noinline__ float architecture() {
#if DPCT_COMPATIBILITY_TEMP >= 700
  return 7;
#else
  return 3;
#endif
}

void refuse() { throw std::runtime_error("refused, as intended"); }

int main() {
  sycl::queue q;
  Pair *pair = nullptr;
  CHECK(DPCT_CHECK_ERROR(pair = sycl::malloc_shared<Pair>(1, q)));
  q.submit([&](sycl::handler &h) {
    h.single_task<dpct_kernel_name<class fill_pair>>([=] { *pair = {circumference(0.5f), architecture()}; });
  });
  DPCT_CHECK_ERROR(q.wait_and_throw());
  proof::expect("pi", pair->first, 3.14159265f);
  proof::expect("branch", pair->second, 7);
  proof::expect("alignment", alignof(Pair), 16);

  dpct::err0 status = DPCT_CHECK_ERROR(refuse());
  proof::expect("a failure", status, 999);
  status = DPCT_CHECK_ERROR(sycl::free(pair, q));
  proof::expect("a success", status, 0);
  return proof::verdict();
}
