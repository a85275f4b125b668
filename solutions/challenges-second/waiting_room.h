// The requests of idle workers, kept until there is a task for them (rules 19 and 20).
#pragma once

#include <map>

#include "kit/rpc.h"
#include "rpc.h"
#include "scheduler.h"

namespace mr {

class WaitingRoom {
 public:
  // Keeps a request until `deadline` at the latest.
  void add(kit::Respond<Offer> respond, TimePoint deadline);

  // Hands out every task that is ready, and tells those whose deadline has come to ask again.
  void answer(Scheduler& scheduler, TimePoint now);

  // Returns when `answer` next has work even if no request comes, or TimePoint::max().
  TimePoint next_wake(const Scheduler& scheduler, TimePoint now) const;

 private:
  std::multimap<TimePoint, kit::Respond<Offer>> kept_;  // By deadline.
};

}  // namespace mr
