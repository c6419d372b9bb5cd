// Gets SYCL and the standard library only through dpct's header, so the fix must name each header that it needs.
#include <dpct/dpct.hpp>

#include "../../../check.hpp"
#include "report.hpp"

int main() {
  sycl::queue &q_ct1 = dpct::get_in_order_queue();
  std::vector<int> values(256);
  std::thread([&] { proof::fill_with_samples(values.data(), 256); }).join();
  int *least = sycl::malloc_shared<int>(257, q_ct1);
  memcpy(least + 1, values.data(), 256 * sizeof(int));
  q_ct1.single_task([=] {
    *least = INT_MAX;
    for (int i = 1; i <= 256; ++i) *least = sycl::min(*least, least[i]);
  });
  q_ct1.wait_and_throw();
  std::map<std::string, double> figures{{"least", *least}, {"root", sqrt(values.size())}};
  std::cout << describe(figures) << std::endl;
  proof::expect("report", describe(figures) == "least 1, root 16, ", true);
  return proof::verdict();
}
