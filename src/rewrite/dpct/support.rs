//! The few functions that stand in for dpct's global state: their names and their text.

use super::rewrite::Support;

/// Functions that are added together. No block needs another, so their order is free.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Block {
    Devices,
    Version,
    Queue,
    Streams,
    Rows,
}

pub const BLOCKS: [Block; 5] = [Block::Devices, Block::Version, Block::Queue, Block::Streams, Block::Rows];

impl Support {
    pub fn block(self) -> Block {
        BLOCKS.into_iter().find(|block| block.members().contains(&self)).expect("each function is in a block")
    }

    pub fn name(self, suffix: &str) -> String {
        let stem = match self {
            Support::SharedQueue => "shared_queue",
            Support::SelectedDevice => "selected_device",
            Support::AllDevices => "all_devices",
            Support::DeviceNumber => "device_number",
            Support::DeviceVersion => "device_version",
            Support::CreateStream => "create_stream",
            Support::DestroyStream => "destroy_stream",
            Support::WaitForDevice => "wait_for_device",
            Support::Streams => "all_streams",
            Support::CopyRows => "copy_rows",
            Support::SetRows => "set_rows",
        };
        format!("{stem}{suffix}")
    }
}

/// In these, `$` follows each name that takes the suffix.
const DEVICES: &str = "\
#include <algorithm>
#include <vector>
// Every device, with the default one first.
inline const std::vector<sycl::device> &all_devices$() {
  static const std::vector<sycl::device> devices = [] {
    std::vector<sycl::device> found{sycl::device{}};
    for (const sycl::device &device : sycl::device::get_devices())
      if (device != found.front()) found.push_back(device);
    return found;
  }();
  return devices;
}
inline unsigned int device_number$(const sycl::device &device) {
  return std::find(all_devices$().begin(), all_devices$().end(), device) - all_devices$().begin();
}
";

const VERSION: &str = "\
#include <cstdio>
#include <string>
#include <utility>
// The major and minor number in the device's version. Only on NVIDIA are they a compute capability.
inline std::pair<int, int> device_version$(const sycl::device &device) {
  const std::string text = ' ' + device.get_info<sycl::info::device::version>();
  std::pair<int, int> version;
  std::sscanf(text.c_str(), \"%*[^0-9]%d.%d\", &version.first, &version.second);
  return version;
}
";

const ONE_QUEUE: &str = "\
#include <iostream>
// The whole program shares this queue, so its commands run in order and its memory has one context.
inline sycl::queue &shared_queue$() {
REPORT  static sycl::queue queue{sycl::default_selector_v, report, PROPERTIES};
  return queue;
}
";

const QUEUE_FOR_EACH_DEVICE: &str = "\
#include <iostream>
#include <mutex>
#include <unordered_map>
// The device that this thread works on.
inline sycl::device &selected_device$() {
  thread_local sycl::device device;
  return device;
}
// The whole program shares one queue for each device, so its commands run in order and its memory has one context.
inline sycl::queue &shared_queue$(const sycl::device &device = selected_device$()) {
REPORT  static std::mutex guard;
  static std::unordered_map<sycl::device, sycl::queue> queues;
  const std::lock_guard<std::mutex> lock(guard);
  return queues.try_emplace(device, device, report, PROPERTIES).first->second;
}
";

const STREAMS: &str = "\
#include <list>
#include <mutex>
// The queues that stand for CUDA's streams. Each has the context of the shared queue that it was made from.
inline auto &all_streams$() {
  static struct {
    std::mutex guard;
    std::list<sycl::queue> queues;
  } streams;
  return streams;
}
inline sycl::queue *create_stream$(const sycl::queue &shared) {
  const std::lock_guard<std::mutex> lock(all_streams$().guard);
  const sycl::queue stream{shared.get_context(), shared.get_device(), PROPERTIES};
  return &all_streams$().queues.emplace_back(stream);
}
inline void destroy_stream$(sycl::queue *&stream) {
  const std::lock_guard<std::mutex> lock(all_streams$().guard);
  all_streams$().queues.remove_if([&](const sycl::queue &queue) { return &queue == stream; });
  stream = nullptr;
}
// Waits for a shared queue and for every stream on its device, as cudaDeviceSynchronize does.
inline void wait_for_device$(sycl::queue &shared) {
  std::unique_lock<std::mutex> lock(all_streams$().guard);
  std::list<sycl::queue> streams = all_streams$().queues;
  lock.unlock();
  shared.wait_and_throw();
  for (sycl::queue &stream : streams)
    if (stream.get_device() == shared.get_device()) stream.wait_and_throw();
}
";

const ROWS: &str = "\
#include <cstddef>
#include <vector>
// Standard SYCL has no pitched memory, so these work row by row. Sizes are in bytes.
inline std::vector<sycl::event> copy_rows$(sycl::queue queue, void *to, std::size_t to_pitch, const void *from,
    std::size_t from_pitch, std::size_t width, std::size_t height) {
  if (to_pitch == width && from_pitch == width) return {queue.memcpy(to, from, width * height)};
  std::vector<sycl::event> rows;
  for (std::size_t row = 0; row < height; ++row)
    rows.push_back(queue.memcpy(static_cast<char *>(to) + row * to_pitch,
                                static_cast<const char *>(from) + row * from_pitch, width));
  return rows;
}
inline std::vector<sycl::event> set_rows$(sycl::queue queue, void *to, std::size_t pitch, int value, std::size_t width,
    std::size_t height) {
  if (pitch == width) return {queue.memset(to, value, width * height)};
  std::vector<sycl::event> rows;
  for (std::size_t row = 0; row < height; ++row)
    rows.push_back(queue.memset(static_cast<char *>(to) + row * pitch, value, width));
  return rows;
}
";

const REPORT: &str = "  const auto report = [](sycl::exception_list errors) {
    for (const std::exception_ptr &error : errors) {
      try {
        std::rethrow_exception(error);
      } catch (const sycl::exception &caught) {
        std::cerr << \"Asynchronous SYCL error: \" << caught.what() << '\\n';
      }
    }
  };
";

impl Block {
    pub fn members(self) -> &'static [Support] {
        match self {
            Block::Devices => &[Support::AllDevices, Support::DeviceNumber],
            Block::Version => &[Support::DeviceVersion],
            Block::Queue => &[Support::SharedQueue, Support::SelectedDevice],
            Block::Streams => {
                &[Support::CreateStream, Support::DestroyStream, Support::WaitForDevice, Support::Streams]
            }
            Block::Rows => &[Support::CopyRows, Support::SetRows],
        }
    }

    /// Lets a unit meet the block twice, and tells a later run that it is there.
    pub fn guard(self, suffix: &str) -> String {
        format!("{}_DEFINED", self.members()[0].name(suffix).to_uppercase())
    }

    pub fn text(self, suffix: &str, several_devices: bool, profiles: bool) -> String {
        let body = match self {
            Block::Devices => DEVICES,
            Block::Version => VERSION,
            Block::Queue if several_devices => QUEUE_FOR_EACH_DEVICE,
            Block::Queue => ONE_QUEUE,
            Block::Streams => STREAMS,
            Block::Rows => ROWS,
        };
        let profiling = if profiles { ", sycl::property::queue::enable_profiling{}" } else { "" };
        let properties = format!("sycl::property_list{{sycl::property::queue::in_order{{}}{profiling}}}");
        let body = body.replace('$', suffix).replace("REPORT", REPORT).replace("PROPERTIES", &properties);
        let guard = self.guard(suffix);
        format!("\n#ifndef {guard}\n#define {guard}\n{body}#endif\n")
    }
}
