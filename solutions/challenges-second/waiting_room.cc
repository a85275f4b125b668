#include "waiting_room.h"

#include <algorithm>
#include <utility>

namespace mr {

void WaitingRoom::add(kit::Respond<Offer> respond, TimePoint deadline) {
  kept_.emplace(deadline, std::move(respond));
}

void WaitingRoom::answer(Scheduler& scheduler, TimePoint now) {
  while (!kept_.empty()) {
    const auto& [deadline, respond] = *kept_.begin();
    const Offer offer{scheduler.assign(now)};
    if (!offer.task && now < deadline) return;
    respond(offer);
    kept_.erase(kept_.begin());
  }
}

TimePoint WaitingRoom::next_wake(const Scheduler& scheduler, TimePoint now) const {
  if (kept_.empty()) return TimePoint::max();
  return std::min(kept_.begin()->first, scheduler.next_timeout(now));
}

}  // namespace mr
