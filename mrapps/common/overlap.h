// Lets an app see how many workers are inside it at once.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <string>
#include <thread>

#include "kit/detail/descriptor.h"
#include "kit/error.h"

namespace apps {

// Stays for a second, and returns the most callers that were here together, this one included.
// Each holds a lock on one byte of a file in the current folder. A lock dies with its process.
inline int measure_overlap(const std::string& file_name) {
  constexpr int seats = 256;
  const kit::Descriptor file(open(file_name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file) kit::fail_to("open", file_name);
  const auto seat = [](int number) {
    struct flock lock{};
    lock.l_type = F_WRLCK;
    lock.l_start = number;
    lock.l_len = 1;
    return lock;
  };
  for (int number = 0; number < seats; ++number) {
    auto lock = seat(number);
    if (fcntl(file.get(), F_OFD_SETLK, &lock) == 0) break;
  }

  int most = 1;
  for (int look = 0; look < 10; ++look) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    int present = 1;
    for (int number = 0; number < seats; ++number) {
      auto lock = seat(number);
      if (fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK) ++present;
    }
    most = std::max(most, present);
  }
  return most;
}

}  // namespace apps
