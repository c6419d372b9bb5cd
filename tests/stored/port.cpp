// Matches the files beside it, which are never rewritten: they outlive the release that made them.
#include <dpct/dpct.hpp>
#include <sycl/sycl.hpp>

struct Decay {
  float operator()(float t) const {
    float slow = sycl::native::exp(t);
    float fast = sycl::native::exp(t);
    return slow + fast;
  }
};

void step(sycl::nd_item<1> item, int count) {
  if (item.get_global_id(0) >= count) return;
  /* DPCT1118:0: this must be reached by every work-item. */
  sycl::group_barrier(item.get_group());
}

void run(int count) {
  sycl::queue &q = dpct::get_in_order_queue();
  q.parallel_for(sycl::nd_range<1>(1024, 64), [=](sycl::nd_item<1> item) { step(item, count); });
  cudaDeviceSynchronize();
}

float warp_sum(sycl::nd_item<1> item, float x) {
  for (int mask = 16; mask > 0; mask /= 2) x += sycl::permute_group_by_xor(item.get_sub_group(), x, mask);
  return x;
}

void sum(sycl::queue &q, float *data) {
  q.parallel_for(sycl::nd_range<1>(1024, 64), [=](sycl::nd_item<1> item) {
    data[item.get_global_id(0)] = warp_sum(item, data[item.get_global_id(0)]);
  });
  cudaFree(data);
  cudaFree(nullptr);
}
