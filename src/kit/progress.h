// A progress bar.
#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace kit {

// Draws on standard error, but only if that is a terminal. The destructor erases the bar. Nothing
// is drawn for the first moment, so a short job prints nothing. It is cheap to call often. Only one
// thread may use it at a time.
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
