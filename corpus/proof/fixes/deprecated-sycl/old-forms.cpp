// SYCL 1.2.1 forms that DPC++ still builds. The result must not change.
// fails at: none
#include <CL/sycl.hpp>

#include "../../check.hpp"

int main() {
  cl::sycl::queue q{cl::sycl::default_selector{}};
  int samples[256];
  proof::fill_with_samples(samples, 256);
  cl::sycl::buffer<int, 1> input(samples, 256), output{cl::sycl::range<1>(256)};
  q.submit([&](cl::sycl::handler &h) {
    auto in = input.get_access<cl::sycl::access::mode::read, cl::sycl::access::target::global_buffer>(h);
    auto out = output.get_access<cl::sycl::access::mode::discard_write>(h);
    cl::sycl::accessor<int, 1, cl::sycl::access::mode::read_write, cl::sycl::access::target::local> tile(64, h);
    h.parallel_for(cl::sycl::nd_range<1>(input.get_count(), 64), [=](cl::sycl::nd_item<1> it) {
      const int t = it.get_local_id(0), first = it.get_group().get_id(0) * 64;
      const int *source = in.get_pointer();
      tile[t] = source[first + t];
      it.mem_fence(cl::sycl::access::fence_space::local_space);
      it.barrier(cl::sycl::access::fence_space::local_space);
      out[first + t] = tile[63 - t];
    });
  });
  auto result = output.get_access<cl::sycl::access::mode::read>();
  proof::expect_each("result", &result[0], 256, [](int i) { return proof::sample(i ^ 63); });
  proof::expect("bytes", output.get_size(), sizeof samples);
  return proof::verdict();
}
