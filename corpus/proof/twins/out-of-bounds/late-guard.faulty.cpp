// A store comes before the kernel's own guard, so the padding work-items clear the pool's next array.
// fails at: all
#include <sycl/sycl.hpp>

#include <map>
#include <string>

#include "../../check.hpp"

// Looking an array up by name hides its allocation from the linter.
struct Array {
  int *data;
  int size;
};

void number(sycl::queue &q, int *sums, int n) {
  q.parallel_for(sycl::nd_range<1>((n + 63) / 64 * 64, 64), [=](sycl::nd_item<1> it) {
    const int i = it.get_global_id(0);
    sums[i] = 0;
    if (i >= n) return;
    sums[i] += i;
  }).wait_and_throw();
}

int main() {
  sycl::queue q;
  const int n = 1000;
  int *pool = sycl::malloc_shared<int>(2 * n, q);
  const std::map<std::string, Array> arrays{{"sums", {pool, n}}, {"values", {pool + n, n}}};
  proof::fill_with_samples(pool, 2 * n);
  const Array sums = arrays.at("sums");
  number(q, sums.data, sums.size);
  proof::expect_each("sums", pool, n, [](int i) { return i; });
  proof::expect_each("values", pool + n, n, [](int i) { return proof::sample(n + i); });
  return proof::verdict();
}
