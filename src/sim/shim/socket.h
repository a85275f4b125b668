// A simulated ZeroMQ socket: REQ, REP, ROUTER, DEALER, or the PAIR that reads a monitor.
// It keeps the envelopes and the turn-taking of each type. The kernel carries the messages.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "sim/wire.h"

namespace sim {

struct Context {
  bool shut_down = false;
};

// The methods that return an int return 0, or ZeroMQ's error number.
class Socket {
 public:
  Socket(Context& owner, int socket_type);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  int bind(const std::string& address);
  int connect(const std::string& address);
  void monitor(const char* address, int events);

  int send(std::string frame, bool more);
  int receive(std::string& frame, bool may_wait);
  bool has_more() const { return !reading_.empty(); }

  // ZMQ_POLLIN and ZMQ_POLLOUT, as far as they hold.
  short events();

  // Takes in a record from the kernel.
  void hear(const Record& record);

  int number_option(int option, int otherwise = 0) const;

  // Every thread that waits for any socket waits on this address.
  static inline const char news = 0;

  Context& context;
  const int type;
  std::map<int, std::string> options;

 private:
  using Frames = std::deque<std::string>;
  struct Incoming {
    std::int64_t link;
    Frames frames;
  };

  bool may_send() const;
  bool may_receive() const;
  bool open_next_message();
  int dispatch(Frames frames);
  void transmit(std::int64_t link, const Frames& frames, bool polling) const;
  void tell_monitor(int event);

  std::int64_t id_;
  std::map<std::int64_t, std::string> peers_;  // The routing id at the far end of each link.
  std::deque<Incoming> inbox_;
  std::deque<Frames> unsent_;  // Until there is a link.
  Frames writing_;
  Frames reading_;
  bool mid_exchange_ = false;  // A REQ awaits its reply, or a REP owes one.
  Incoming envelope_{};        // The frames that the reply starts with.
  std::uint32_t requests_ = 0;
  std::string monitor_address_;
  int monitored_events_ = 0;
  std::int64_t monitor_id_ = -1;
};

}  // namespace sim
