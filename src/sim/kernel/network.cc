#include "sim/kernel/network.h"

#include <algorithm>

namespace sim {

void Network::listen(Socket socket, std::string_view address) {
  listeners_[std::string(address)] = socket;
  log_.add({agenda_.now(), "listen", socket.process});
  answer_dials();
}

void Network::connect(Socket socket, std::string_view address, std::string_view routing_id) {
  dials_.push_back({socket, std::string(address), std::string(routing_id)});
  if (!listeners_.contains(dials_.back().address))
    log_.add({agenda_.now(), "dial", socket.process});
  answer_dials();
}

void Network::answer_dials() {
  std::erase_if(dials_, [&](const Dial& dial) {
    const auto listener = listeners_.find(dial.address);
    if (listener == listeners_.end()) return false;
    links_.push_back({dial, {dial.socket, listener->second}});
    post(std::ssize(links_) - 1, true, Kind::connected, dial.routing_id);
    post(std::ssize(links_) - 1, false, Kind::connected);
    return true;
  });
}

void Network::close(int process, std::optional<std::int64_t> id) {
  const auto closes = [&](Socket socket) {
    return socket.process == process && socket.id == id.value_or(socket.id);
  };
  if (std::erase_if(listeners_, [&](const auto& entry) { return closes(entry.second); }) > 0) {
    log_.add({agenda_.now(), "hang-up", process});
  }
  for (std::int64_t number = 0; number < std::ssize(links_); ++number) {
    Link& link = links_[number];
    if (!link.open || !(closes(link.ends[0]) || closes(link.ends[1]))) continue;
    link.open = false;
    post(number, closes(link.ends[0]), Kind::disconnected);
    dials_.push_back(link.dial);
  }
  std::erase_if(dials_, [&](const Dial& dial) { return closes(dial.socket); });
  answer_dials();
}

bool Network::send(int process, const Record& message, std::int64_t stops) {
  if (message.a < 0 || message.a >= std::ssize(links_)) return false;
  Link& link = links_[message.a];
  const bool is_request = link.ends[0] == Socket{process, message.c};
  if (is_request) link.polling = message.b != 0;
  const bool waits = (stops >> int(is_request ? Stop::request : Stop::reply) & 1) != 0;

  const int caller = link.ends[0].process;
  Event event{agenda_.now(), is_request ? "request" : "reply", caller, message.a};
  event.size = 1;
  event.data = message.data;
  event.waits = waits;
  if (link.polling && !waits) {
    std::vector<Event>& polls = polls_[caller];
    std::erase_if(polls, [&](const Event& earlier) {
      if (earlier.kind == event.kind) event.size += earlier.size;
      return earlier.kind == event.kind;
    });
    polls.push_back(std::move(event));
  } else {
    log_polls(caller);
    log_.add(event);
  }
  if (!waits) carry(message.a, is_request, message.data);
  return waits;
}

void Network::carry(std::int64_t link, bool to_listener, std::string_view frames) {
  if (links_.at(link).open) post(link, to_listener, Kind::message, frames);
}

void Network::log_polls(int caller) {
  for (const Event& event : polls_[caller]) log_.add(event);
  polls_[caller].clear();
}

void Network::post(std::int64_t link, bool to_listener, Kind kind, std::string_view data) {
  const int side = to_listener ? 1 : 0;
  Nanos& arrival = links_[link].last_arrival[side];
  arrival = std::max(arrival, agenda_.now() + agenda_.duration());
  agenda_.at(arrival, [this, link, kind, to = links_[link].ends[side], bytes = std::string(data)] {
    mail_(to.process, {.kind = kind, .a = to.id, .b = link, .data = bytes});
  });
}

}  // namespace sim
