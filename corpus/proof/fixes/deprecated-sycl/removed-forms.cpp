// Forms that DPC++ has removed, and a vendor's spelling of the sub-group size.
// fails at: build
// saying: no member named 'shuffle_xor'
#include <sycl/sycl.hpp>

#include "../../check.hpp"

using Counter = sycl::ext::oneapi::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device,
                                              sycl::access::address_space::global_space>;

int main() {
  sycl::queue q;
  sycl::vector_class<int> samples(256);
  proof::fill_with_samples(samples.data(), 256);
  int *in = sycl::malloc_shared<int>(256, q), *out = sycl::malloc_shared<int>(3 * 256 + 1, q);
  q.copy(samples.data(), in, 256).wait();
  out[768] = 0;
  q.parallel_for(sycl::nd_range<1>(256, 64), [=](sycl::nd_item<1> it) [[intel::reqd_sub_group_size(16)]] {
    sycl::sub_group sg = it.get_sub_group();
    const int i = it.get_global_id(0);
    out[i] = sg.shuffle_xor(in[i], 1);
    out[256 + i] = sg.shuffle(in[i], 3);
    const int next = sg.shuffle_down(in[i], 1);
    out[512 + i] = sg.get_local_linear_id() < 15 ? next : 0;
    const int sum = sycl::ext::oneapi::reduce(sg, in[i], sycl::plus<int>());
    if (sg.leader()) Counter(out[768]).fetch_add(sum);
  });
  q.wait_and_throw();
  proof::expect_each("shuffle_xor", out, 256, [](int i) { return proof::sample(i ^ 1); });
  proof::expect_each("shuffle", out + 256, 256, [](int i) { return proof::sample(i / 16 * 16 + 3); });
  proof::expect_each("shuffle_down", out + 512, 256, [](int i) { return i % 16 < 15 ? proof::sample(i + 1) : 0; });
  proof::expect("reduce", out[768], proof::sum_of_samples(0, 256));
  return proof::verdict();
}
