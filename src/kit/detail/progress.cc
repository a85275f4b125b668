#include "kit/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

namespace kit {

using namespace std::chrono_literals;

Progress::Progress()
    : on_terminal_(isatty(STDERR_FILENO) != 0),
      next_draw_(std::chrono::steady_clock::now() + 300ms) {}

Progress::~Progress() {
  if (drawn_) std::fputs("\r\x1b[K", stderr);
}

void Progress::show(std::string_view phase, std::uint64_t done, std::uint64_t total) {
  if (!on_terminal_ || total == 0) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + 100ms;
  drawn_ = true;
  const std::string bar(20 * std::min(done, total) / total, '#');
  std::fputs(fmt::format("\r{:6} [{:.<20}] {}/{}\x1b[K", phase, bar, done, total).c_str(), stderr);
}

}  // namespace kit
