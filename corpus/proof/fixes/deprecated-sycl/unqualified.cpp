// Old forms behind a using-directive, a pointer, a macro and a template.
// fails at: none
#include <CL/sycl.hpp>

#include "../../check.hpp"

using namespace cl::sycl;

#define SYNC(item) item.barrier(access::fence_space::local_space)

using Tile = accessor<int, 1, access::mode::read_write, access::target::local>;

template <int Dimensions>
void reverse(const nd_item<Dimensions> *it, int *tile) {
  const int t = it->get_local_id(0), mine = tile[t];
  it->barrier();
  tile[63 - t] = mine;
  it->get_sub_group().barrier();
  it->barrier();
}

int main() {
  cpu_selector selector;
  queue q(selector);
  buffer<int, 1> data{range<1>(256)};
  {
    auto host = data.get_access<access::mode::discard_write>();
    for (int i = 0; i < 256; ++i) host[i] = proof::sample(i);
  }
  q.submit([&](handler &h) {
    accessor<int, 1, access::mode::read_write, access::target::global_buffer> values(data, h);
    Tile tile(range<1>(64), h);
    h.parallel_for(nd_range<1>(256, 64), [=](nd_item<1> it) {
      const int t = ext::oneapi::experimental::this_nd_item<1>().get_local_id(0);
      const int i = it.get_group().get_linear_id() * tile.get_count() + t;
      tile[t] = values[i];
      SYNC(it);
      reverse(&it, tile.get_pointer());
      values[i] = tile[t] + int4(0).get_count();
    });
  });
  const auto result = data.get_access<access::mode::read>();
  proof::expect_each("result", &result[0], 256, [](int i) { return proof::sample(i ^ 63) + 4; });
  return proof::verdict();
}
