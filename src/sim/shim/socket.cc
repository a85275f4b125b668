#include "sim/shim/socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <zmq.h>

#include <algorithm>

#include "sim/shim/process.h"

namespace sim {
namespace {

std::map<std::int64_t, Socket*>& open_sockets() {
  static auto* const all = new std::map<std::int64_t, Socket*>;
  return *all;
}

std::string bytes_of(auto number) { return {reinterpret_cast<char*>(&number), sizeof number}; }

// The simulated network has one host.
std::string canonical(const std::string& address) {
  return address.starts_with("tcp://") ? address.substr(address.rfind(':')) : address;
}

// As ZeroMQ does, leaves a socket file there. Nobody ever connects to it.
int make_socket_file(const std::string& path) {
  sockaddr_un address{AF_UNIX, {}};
  if (path.size() >= sizeof address.sun_path) return ENAMETOOLONG;
  path.copy(address.sun_path, path.size());
  system_call(SYS_unlinkat, AT_FDCWD, path.c_str(), 0);
  const long file = system_call(SYS_socket, AF_UNIX, SOCK_STREAM, 0);
  const int error = system_call(SYS_bind, file, &address, sizeof address) == 0 ? 0 : errno;
  system_call(SYS_close, file);
  return error;
}

}  // namespace

void receive_from_network(const Record& record) {
  const auto socket = open_sockets().find(record.a);
  if (socket != open_sockets().end()) socket->second->hear(record);
}

Socket::Socket(Context& owner, int socket_type) : context(owner), type(socket_type) {
  static std::int64_t made = 0;
  const int known[] = {ZMQ_REQ, ZMQ_REP, ZMQ_ROUTER, ZMQ_DEALER, ZMQ_PAIR};
  if (std::count(std::begin(known), std::end(known), type) == 0) {
    give_up("unsupported", "a ZeroMQ socket that is not REQ, REP, ROUTER or DEALER");
  }
  open_sockets()[id_ = made++] = this;
}

Socket::~Socket() {
  open_sockets().erase(id_);
  post({Kind::close, id_});
}

int Socket::number_option(int option, int otherwise) const {
  const auto found = options.find(option);
  if (found != options.end())
    found->second.copy(reinterpret_cast<char*>(&otherwise), sizeof otherwise);
  return otherwise;
}

int Socket::bind(const std::string& address) {
  if (address.starts_with("inproc://") || address.ends_with('*')) {
    give_up("unsupported", "a ZeroMQ socket bound to " + address);
  }
  if (address.starts_with("ipc://")) {
    if (const int error = make_socket_file(address.substr(6))) return error;
  } else if (!address.starts_with("tcp://")) {
    return EINVAL;
  }
  options[ZMQ_LAST_ENDPOINT] = address + '\0';
  post({.kind = Kind::listen, .a = id_, .name = canonical(address)});
  return 0;
}

int Socket::connect(const std::string& address) {
  if (address.starts_with("ipc://") || address.starts_with("tcp://")) {
    post({Kind::connect, id_, 0, 0, canonical(address), options[ZMQ_ROUTING_ID]});
    return 0;
  }
  if (!address.starts_with("inproc://")) return EINVAL;
  for (const auto& [id, socket] : open_sockets()) {
    if (&socket->context != &context || socket->monitor_address_ != address) continue;
    socket->monitor_id_ = id_;
    return 0;
  }
  give_up("unsupported", "a ZeroMQ socket connected to " + address);
}

void Socket::monitor(const char* address, int events) {
  monitor_address_ = address != nullptr ? address : "";
  monitored_events_ = events;
}

void Socket::tell_monitor(int event) {
  const auto reader = open_sockets().find(monitor_id_);
  if ((monitored_events_ & event) == 0 || reader == open_sockets().end()) return;
  const std::string first = bytes_of(std::uint16_t(event)) + bytes_of(std::uint32_t{0});
  reader->second->inbox_.push_back({-1, {first, ""}});
}

void Socket::hear(const Record& record) {
  if (record.kind == Kind::connected) {
    peers_[record.b] =
        record.data.empty() ? '\0' + bytes_of(std::uint32_t(record.b)) : std::string(record.data);
    tell_monitor(options.contains(ZMQ_LAST_ENDPOINT) ? ZMQ_EVENT_ACCEPTED : ZMQ_EVENT_CONNECTED);
    tell_monitor(ZMQ_EVENT_HANDSHAKE_SUCCEEDED);
    for (const Frames& frames : std::exchange(unsent_, {})) transmit(record.b, frames, false);
  } else if (record.kind == Kind::disconnected) {
    peers_.erase(record.b);
    tell_monitor(ZMQ_EVENT_DISCONNECTED);
  } else {
    Frames& frames = inbox_.emplace_back(Incoming{record.b, {}}).frames;
    if (type == ZMQ_ROUTER) frames.push_back(peers_[record.b]);
    for (std::string_view rest = record.data; !rest.empty();) {
      std::uint32_t size = 0;
      rest.remove_prefix(rest.copy(reinterpret_cast<char*>(&size), sizeof size));
      rest.remove_prefix(frames.emplace_back(rest.substr(0, size)).size());
    }
  }
  wake(&news);
}

// On the wire, each frame is its length in four bytes, and then its bytes.
void Socket::transmit(std::int64_t link, const Frames& frames, bool polling) const {
  std::string wire;
  for (const std::string& frame : frames) (wire += bytes_of(std::uint32_t(frame.size()))) += frame;
  post({Kind::send, link, polling ? 1 : 0, id_, {}, wire});
}

bool Socket::may_send() const {
  if (type == ZMQ_REQ) return !mid_exchange_ || number_option(ZMQ_REQ_RELAXED) != 0;
  return type != ZMQ_REP || (mid_exchange_ && reading_.empty());
}

bool Socket::may_receive() const {
  return (type != ZMQ_REQ || mid_exchange_) && (type != ZMQ_REP || !mid_exchange_);
}

int Socket::send(std::string frame, bool more) {
  if (context.shut_down) return ETERM;
  if (!may_send()) return EFSM;
  writing_.push_back(std::move(frame));
  return more ? 0 : dispatch(std::exchange(writing_, {}));
}

int Socket::dispatch(Frames frames) {
  if (type == ZMQ_ROUTER) {
    const auto peer = std::find_if(peers_.begin(), peers_.end(), [&](const auto& entry) {
      return entry.second == frames.front();
    });
    if (peer == peers_.end()) return number_option(ZMQ_ROUTER_MANDATORY) != 0 ? EHOSTUNREACH : 0;
    frames.pop_front();
    transmit(peer->first, frames, false);
    return 0;
  }
  if (type == ZMQ_REP) {
    mid_exchange_ = false;
    frames.insert(frames.begin(), envelope_.frames.begin(), envelope_.frames.end());
    transmit(envelope_.link, frames, false);
    return 0;
  }
  const bool polling = before_request();
  ++requests_;
  if (type == ZMQ_REQ) {
    envelope_.frames = {""};
    if (number_option(ZMQ_REQ_CORRELATE) != 0) envelope_.frames.push_front(bytes_of(requests_));
    frames.insert(frames.begin(), envelope_.frames.begin(), envelope_.frames.end());
    inbox_.clear();
    reading_.clear();
    mid_exchange_ = true;
  }
  if (peers_.empty()) {
    unsent_.push_back(std::move(frames));
  } else {
    transmit(std::next(peers_.begin(), requests_ % std::ssize(peers_))->first, frames, polling);
  }
  return 0;
}

// Drops the messages that this type of socket would not deliver. Returns whether one is left.
bool Socket::open_next_message() {
  const auto fits = [&](const Frames& frames) {
    if (type == ZMQ_REP) return std::find(frames.begin(), frames.end() - 1, "") != frames.end() - 1;
    const Frames& start = envelope_.frames;
    return type != ZMQ_REQ ||
           (frames.size() > start.size() && std::equal(start.begin(), start.end(), frames.begin()));
  };
  while (!inbox_.empty() && (inbox_.front().frames.empty() || !fits(inbox_.front().frames))) {
    inbox_.pop_front();
  }
  return !inbox_.empty();
}

short Socket::events() {
  const bool readable = has_more() || (may_receive() && open_next_message());
  return static_cast<short>((readable ? ZMQ_POLLIN : 0) | (may_send() ? ZMQ_POLLOUT : 0));
}

int Socket::receive(std::string& frame, bool may_wait) {
  if (!has_more()) {
    if (!may_receive()) return EFSM;
    const int timeout = may_wait ? number_option(ZMQ_RCVTIMEO, -1) : 0;
    const Nanos deadline = timeout < 0 ? never : now() + timeout * millisecond;
    while (!open_next_message()) {
      if (context.shut_down) return ETERM;
      if (timeout == 0) spend_time(16);
      if (timeout == 0 || !wait_on(&news, deadline)) return EAGAIN;
    }
    auto [link, frames] = std::move(inbox_.front());
    inbox_.pop_front();
    if (type == ZMQ_REQ || type == ZMQ_REP) {
      const auto body = std::find(frames.begin(), frames.end(), "") + 1;
      envelope_ = {link, {frames.begin(), body}};
      frames.erase(frames.begin(), body);
      mid_exchange_ = type == ZMQ_REP;
    }
    if (type == ZMQ_REP || type == ZMQ_ROUTER) note_work();
    reading_ = std::move(frames);
  }
  frame = std::move(reading_.front());
  reading_.pop_front();
  return 0;
}

}  // namespace sim
