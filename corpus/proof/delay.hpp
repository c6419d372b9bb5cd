// Makes a race with the queue come out the same way each time.
#ifndef PROOF_DELAY_HPP
#define PROOF_DELAY_HPP

#include <chrono>
#include <sycl/sycl.hpp>
#include <thread>

namespace proof {

// Stands for earlier work: whatever is ordered after it starts late.
inline sycl::event delay(sycl::queue &q) {
  return q.submit([](sycl::handler &h) {
    h.host_task([] { std::this_thread::sleep_for(std::chrono::milliseconds(400)); });
  });
}

} // namespace proof

#endif
