// Each wait for the whole device must still cover a stream that is held back.
#include <sycl/sycl.hpp>
#include <dpct/dpct.hpp>

#include "../../check.hpp"
#include "../../delay.hpp"

void store_late(sycl::queue &stream, int *place, int value) {
  proof::delay(stream);
  stream.single_task([=] { *place = value; });
}

int main() {
  sycl::queue &q = dpct::get_in_order_queue();
  int *seen = sycl::malloc_shared<int>(1, q), *spare = sycl::malloc_device<int>(1, q);
  dpct::queue_ptr stream = dpct::get_current_device().create_queue();
  dpct::event_ptr event = new sycl::event();
  store_late(*stream, seen, 1);
  dpct::get_current_device().queues_wait_and_throw();
  proof::expect("after the wait for all queues", *seen, 1);
  store_late(*stream, seen, 2);
  dpct::sync_barrier(event, &dpct::get_in_order_queue());
  proof::expect("after an event on the default queue", *seen, 2);
  store_late(*stream, seen, 3);
  dpct::sync_barrier(event, stream);
  event->wait();
  proof::expect("after an event on the stream", *seen, 3);
  store_late(*stream, seen, 4);
  dpct::dpct_free(spare, q);
  proof::expect("after a free", *seen, 4);
  dpct::get_current_device().destroy_queue(stream);
  proof::expect("the handle", stream == nullptr, true);
  dpct::destroy_event(event);
  return proof::verdict();
}
