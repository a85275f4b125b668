// The real files of a run: HOME/job, where the processes work, and HOME/sockets.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "sim/kernel/log.h"

namespace sim {

// All paths count from HOME, which is the kernel's current folder.
class Folder {
 public:
  // Removes all that an earlier run left, and makes the folders.
  Folder();

  static void write(std::string_view name, std::string_view contents);

  // Whether a step on this name or inode could change an mr-out-* file.
  bool concerns_output(std::string_view name, std::int64_t inode) const;

  // Logs `event` for each mr-out-* file that has changed since the last call, with its name and
  // contents. Returns whether there was one.
  bool log_outputs(Log& log, const Event& event);

 private:
  struct Output {
    std::int64_t inode = 0;
    std::string contents;
    bool operator==(const Output&) const = default;
  };
  std::map<std::string, Output> outputs_;
};

}  // namespace sim
