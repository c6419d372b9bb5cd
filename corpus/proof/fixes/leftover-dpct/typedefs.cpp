// Streams, events and error codes, under the names that dpct gives them.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>
#include <type_traits>

#include "../../check.hpp"
#include "../../delay.hpp"

dpct::err0 count_up(const dpct::queue_ptr stream, int *values, dpct::event_ptr done) {
  proof::delay(*stream);
  *done = stream->parallel_for(sycl::range<1>(256), [=](sycl::id<1> i) { values[i] = i + 1; });
  return 0;
}

int main() {
  dpct::queue_ptr stream = &dpct::get_in_order_queue(), other = stream;
  dpct::event_ptr start, stop;
  start = new sycl::event();
  stop = new sycl::event();
  int *values = sycl::malloc_shared<int>(256, *stream);
  dpct::sync_barrier(start, &dpct::get_in_order_queue());
  const dpct::err0 status = count_up(other, values, stop);
  stop->wait_and_throw();
  proof::expect("status", status, 0);
  proof::expect_each("values", values, 256, [](int i) { return i + 1; });
  proof::expect("both are pointers", std::is_same_v<decltype(stream), decltype(other)>, true);
  dpct::destroy_event(start);
  dpct::destroy_event(stop);
  return proof::verdict();
}
