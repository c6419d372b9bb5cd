// Rows with padding between them are allocated, set and copied.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>

#include "../../check.hpp"

int main() {
  const int width = 5, height = 3;
  int host[width * height], back[width * height];
  proof::fill_with_samples(host, width * height);
  size_t pitch;
  int *device = (int *)dpct::dpct_malloc(pitch, width * sizeof(int), height);
  proof::expect("pitch", pitch, 32);
  dpct::dpct_memcpy(device, pitch, host, width * sizeof(int), width * sizeof(int), height, dpct::host_to_device);
  dpct::async_dpct_memset(device, pitch, 0, sizeof(int), height);
  dpct::dpct_memcpy(back, width * sizeof(int), device, pitch, width * sizeof(int), height);
  proof::expect_each("back", back, width * height, [](int i) { return i % width ? proof::sample(i) : 0; });
  return proof::verdict();
}
