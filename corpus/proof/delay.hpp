// Makes a race with the queue come out the same way each time.
#ifndef PROOF_DELAY_HPP
#define PROOF_DELAY_HPP

#include <dirent.h>
#include <unistd.h>

#include <cstdio>
#include <sycl/sycl.hpp>

namespace proof {

// The threads of this process that do not sleep, the caller among them. One that lacks a core or a page counts.
inline int busy_threads() {
  int busy = 0;
  DIR *threads = opendir("/proc/self/task");
  while (const dirent *thread = readdir(threads)) {
    char path[300], state = 'S';
    std::snprintf(path, sizeof path, "/proc/self/task/%s/stat", thread->d_name);
    if (std::FILE *status = thread->d_name[0] == '.' ? nullptr : std::fopen(path, "r")) {
      std::fscanf(status, "%*d (%*[^)]) %c", &state);
      std::fclose(status);
    }
    busy += state != 'S';
  }
  closedir(threads);
  return busy;
}

// Stands for earlier work. What is ordered after it starts only once the program can do nothing but wait, so the
// outcome does not depend on the machine's speed or load.
inline sycl::event delay(sycl::queue &q) {
  return q.submit([](sycl::handler &h) {
    h.host_task([] {
      for (int quiet = 0; quiet < 10; quiet = busy_threads() == 1 ? quiet + 1 : 0) usleep(2000);
    });
  });
}

} // namespace proof

#endif
