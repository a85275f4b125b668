// A line of progress, for a person at a terminal.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace kit {

// Draws on standard error, if that is a terminal, and erases itself at the end. It waits a moment
// first, so a short job prints nothing. Cheap to call often. For one thread at a time.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Shows, for example, "map    [#######.............] 3/8".
  void show(std::string_view phase, std::uint64_t done, std::uint64_t total);

 private:
  bool on_terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace kit
