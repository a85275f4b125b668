// The virtual clock, and what is due to happen on it.
#pragma once

#include <algorithm>
#include <functional>
#include <map>

#include "sim/wire.h"

namespace sim {

class Agenda {
 public:
  // In order 0, everything takes the same time. Any other order draws times from `seed`.
  Agenda(std::uint64_t seed, std::int64_t order) : dice_(seed), steady_(order == 0) {}

  Nanos now() const { return now_; }
  void move_to(Nanos time) { now_ = std::max(now_, time); }

  // How long a step, or a message's journey, takes. This is what varies the order of processes.
  Nanos duration() {
    if (steady_) return 50 * microsecond;
    const bool slow = dice_.below(8) == 0;
    return 10 * microsecond + dice_.below(slow ? 2 * millisecond : 100 * microsecond);
  }

  // Actions that are due at the same time run in the order in which they were added.
  void at(Nanos time, std::function<void()> action) { due_.emplace(time, std::move(action)); }
  Nanos next() const { return due_.empty() ? never : due_.begin()->first; }
  void run_next() { due_.extract(due_.begin()).mapped()(); }

 private:
  Nanos now_ = 0;
  Dice dice_;
  bool steady_;
  std::multimap<Nanos, std::function<void()>> due_;
};

}  // namespace sim
