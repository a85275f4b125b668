// The ZeroMQ calls that server and client share, made proof against signals.
#pragma once

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>
#include <zmq.hpp>

namespace kit::sockets {

using Clock = std::chrono::steady_clock;

// Any handled signal interrupts a ZeroMQ call, even with SA_RESTART.
auto despite_signals(auto call) {
  while (true) {
    try {
      return call();
    } catch (const zmq::error_t& error) {
      if (error.num() != EINTR) throw;
    }
  }
}

// A host that vanishes closes no connection, so have the kernel ask after it. ZeroMQ's own
// heartbeats would also give up on a process that is only stopped, as in a debugger.
inline void notice_vanished_hosts(zmq::socket_t& socket) {
  socket.set(zmq::sockopt::tcp_keepalive, 1);
  socket.set(zmq::sockopt::tcp_keepalive_idle, 1);
  socket.set(zmq::sockopt::tcp_keepalive_intvl, 1);
  socket.set(zmq::sockopt::tcp_maxrt, 4000);  // Milliseconds without a sign of life.
}

// Waits until one of the sockets has a message. Returns false if the deadline comes first.
inline bool wait(std::initializer_list<zmq::socket_t*> sockets, Clock::time_point deadline) {
  std::vector<zmq::pollitem_t> items;
  for (zmq::socket_t* socket : sockets) items.push_back({socket->handle(), 0, ZMQ_POLLIN, 0});
  return despite_signals([&] {
    const auto left = std::max(deadline - Clock::now(), Clock::duration::zero());
    return zmq::poll(items, std::chrono::ceil<std::chrono::milliseconds>(left)) > 0;
  });
}

// Returns the first frame of a waiting message, if there is one, and discards its other frames.
inline std::optional<std::string> receive(zmq::socket_t& socket) {
  zmq::message_t frame;
  const auto next = [&] { return socket.recv(frame, zmq::recv_flags::dontwait).has_value(); };
  if (!despite_signals(next)) return std::nullopt;
  std::string first = frame.to_string();
  while (frame.more() && despite_signals(next)) continue;
  return first;
}

// Never blocks. A message that cannot be queued is lost, as any message may be.
inline void send(zmq::socket_t& socket, const std::string& bytes) {
  despite_signals([&] { return socket.send(zmq::buffer(bytes), zmq::send_flags::dontwait); });
}

}  // namespace kit::sockets
