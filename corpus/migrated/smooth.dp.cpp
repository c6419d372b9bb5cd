// Turns rows of distances into smoothing weights. Migrated from CUDA, and not yet reviewed.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>
#include <cstdio>
#include <vector>

#include "kernels.dp.hpp"

int main() {
  sycl::queue &q_ct1 = dpct::get_in_order_queue();
  const int rows = 1000, columns = 300, count = rows * columns;
  const int blocks = (count + BLOCK_SIZE - 1) / BLOCK_SIZE, padded = blocks * BLOCK_SIZE;

  std::vector<float> host(count);
  for (int i = 0; i < count; i++) host[i] = 0.01f * (i % columns);

  float *distance = sycl::malloc_device<float>(count, q_ct1);
  float *weight = sycl::malloc_device<float>(padded, q_ct1);
  float *step = sycl::malloc_device<float>(padded, q_ct1);
  float *totals = sycl::malloc_device<float>(rows, q_ct1);
  q_ct1.memcpy(distance, host.data(), count * sizeof(float)).wait();
  q_ct1.memset(weight, 0, padded * sizeof(float));

  const sycl::range<3> block(1, 1, BLOCK_SIZE);
  q_ct1.submit([&](sycl::handler &cgh) {
    sycl::local_accessor<float, 1> tile_acc_ct1(sycl::range<1>(BLOCK_SIZE), cgh);
    cgh.parallel_for(sycl::nd_range<3>(sycl::range<3>(1, 1, blocks) * block, block),
                     [=](sycl::nd_item<3> item_ct1) {
                       weigh(distance, weight, count, item_ct1,
                             tile_acc_ct1.get_multi_ptr<sycl::access::decorated::no>().get());
                     });
  });

  const sycl::range<3> one_warp(1, 1, WARP_SIZE);
  q_ct1.parallel_for(sycl::nd_range<3>(sycl::range<3>(1, 1, rows) * one_warp, one_warp),
                     [=](sycl::nd_item<3> item_ct1) { total(weight, totals, columns, item_ct1); });

  const int rows_per_block = BLOCK_SIZE / WARP_SIZE;
  const sycl::range<3> grid(1, 1, (rows + rows_per_block - 1) / rows_per_block);
  q_ct1.parallel_for(sycl::nd_range<3>(grid * block, block), [=](sycl::nd_item<3> item_ct1) {
    normalize(weight, totals, rows, columns, item_ct1);
  });

  q_ct1.parallel_for(sycl::nd_range<3>(sycl::range<3>(1, 1, blocks) * block, block),
                     [=](sycl::nd_item<3> item_ct1) [[sycl::reqd_sub_group_size(32)]] {
                       steps(weight, step, item_ct1);
                     });

  q_ct1.memcpy(host.data(), step, count * sizeof(float)).wait();
  printf("last step: %g\n", host[count - 1]);
  for (float *memory : {distance, weight, step, totals}) sycl::free(memory, q_ct1);
  return 0;
}
