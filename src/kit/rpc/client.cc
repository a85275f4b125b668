#include <cstdio>
#include <cstring>
#include <mutex>
#include <set>

#include "kit/error.h"
#include "kit/rpc.h"
#include "kit/rpc/endpoint.h"
#include "kit/rpc/key.h"
#include "kit/rpc/sockets.h"

namespace kit {

using namespace std::chrono_literals;
using sockets::Clock;

namespace {

// The endpoints that this process has reached, so that a new client can tell that a server is gone
// even if an earlier client was the one that met it.
class Reached {
 public:
  static void add(const std::string& endpoint) {
    const std::lock_guard lock(mutex_);
    endpoints_.insert(endpoint);
  }
  static bool contains(const std::string& endpoint) {
    const std::lock_guard lock(mutex_);
    return endpoints_.contains(endpoint);
  }

 private:
  static inline std::mutex mutex_;
  static inline std::set<std::string> endpoints_;
};

}  // namespace

// A REQ socket, and what its monitor has said of the server. ZeroMQ queues a request whether or not
// anybody listens, so only the monitor can tell a slow server from a dead one.
class RpcClient::Connection {
 public:
  Connection(const std::string& endpoint, std::chrono::milliseconds timeout, Expect expect)
      : endpoint_(endpoint), timeout_(timeout), expect_(expect) {
    socket_.set(zmq::sockopt::linger, 0);
    socket_.set(zmq::sockopt::req_relaxed, 1);    // May send again after a timeout...
    socket_.set(zmq::sockopt::req_correlate, 1);  // ...and then ignores the earlier reply.
    socket_.set(zmq::sockopt::reconnect_ivl, 5);
    socket_.set(zmq::sockopt::reconnect_ivl_max, 50);
    socket_.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(max_message_size));
    sockets::notice_vanished_hosts(socket_);
    if (endpoint_.key_file) Key(*endpoint_.key_file).secure_client(socket_);

    const int events = ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED |
                       ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL;
    if (zmq_socket_monitor(socket_.handle(), "inproc://monitor", events) != 0) {
      fail_to("monitor", endpoint_.address);
    }
    try {
      sockets::despite_signals([&] { monitor_.connect("inproc://monitor"); });
      sockets::despite_signals([&] { socket_.connect(endpoint_.address); });
    } catch (const zmq::error_t& error) {
      fail("cannot connect to {}: {}", endpoint_.address, error.what());
    }
  }

  ~Connection() { hang_up(); }

  // Returns the reply, or nothing if time ran out or the server is gone.
  std::optional<std::string> round_trip(const std::string& request) {
    if (gone()) return std::nullopt;
    auto reply = send_and_wait(request);
    // Or ZeroMQ would connect to the next server on this endpoint, and deliver our request there.
    if (gone()) hang_up();
    return reply;
  }

  bool gone() const { return server_ == Server::gone; }

 private:
  enum class Server { awaited, up, gone };

  static bool job_ended() { return job_is_over != nullptr && job_is_over(); }

  void hang_up() {
    if (socket_.handle() == nullptr) return;
    // ZeroMQ's thread would block for ever on an event for a monitor that has been closed.
    zmq_socket_monitor(socket_.handle(), nullptr, 0);
    socket_.close();
  }

  std::optional<std::string> send_and_wait(const std::string& request) {
    // Requests sent before the server is up would all reach it at once, long after their timeouts.
    if (server_ == Server::awaited) await_server();
    read_monitor();
    // Ask after the handshake: if our job is still running now, that handshake was with our job.
    if (job_ended()) server_ = Server::gone;
    if (gone()) return std::nullopt;

    sockets::send(socket_, request);
    const auto deadline = Clock::now() + timeout_;
    while (!gone() && sockets::wait({&socket_, &monitor_}, deadline)) {
      read_monitor();
      // Even if the server has just gone: its last reply may be waiting.
      if (auto reply = sockets::receive(socket_)) return reply;
    }
    return std::nullopt;
  }

  void read_monitor() {
    while (const auto message = sockets::receive(monitor_)) {
      std::uint16_t event = 0;
      std::memcpy(&event, message->data(), sizeof event);
      if (server_ == Server::up && event == ZMQ_EVENT_DISCONNECTED) server_ = Server::gone;
      if (server_ != Server::awaited) continue;
      if (event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED) {
        server_ = Server::up;
      } else if (!endpoint_.file) {
        note_failed_handshake(event);
      }
    }
  }

  // A server that cannot read our greeting just hangs up. So does one that dies, but only once.
  void note_failed_handshake(std::uint16_t event) {
    constexpr int most_hang_ups = 3;
    if (job_ended() || (event == ZMQ_EVENT_DISCONNECTED && ++hang_ups_ < most_hang_ups)) return;
    fail("the coordinator at {} refuses the key in {}: give both the same --key-file",
         endpoint_.address, endpoint_.key_file.value());
  }

  // Returns whether the wait is over: the server is up, or will never come.
  bool appears_within(Clock::duration patience) {
    const auto deadline = Clock::now() + patience;
    const Clock::duration between_looks = job_is_over != nullptr ? 50ms : patience;
    while (server_ == Server::awaited) {
      if (job_ended()) return true;
      if (sockets::wait({&monitor_}, std::min(deadline, Clock::now() + between_looks))) {
        read_monitor();
      } else if (Clock::now() >= deadline) {
        return false;
      }
    }
    Reached::add(endpoint_.address);
    return true;
  }

  void await_server() {
    if (expect_ == Expect::already_started) {
      if (!appears_within(timeout_)) server_ = Server::gone;
      return;
    }
    const auto just_before = std::chrono::system_clock::now() - 1s;
    if (appears_within(3s)) return;
    // A short job can be over before its last worker has started.
    if (Reached::contains(endpoint_.address) ||
        (endpoint_.file && SocketClaim::used_since(*endpoint_.file, just_before))) {
      std::fputs("the coordinator has already left\n", stderr);
      server_ = Server::gone;
      return;
    }
    std::fputs("waiting for a coordinator to start...\n", stderr);
    if (!appears_within(57s)) {
      fail("no coordinator came up at {} within a minute: start one in this folder",
           endpoint_.address);
    }
  }

  Endpoint endpoint_;
  std::chrono::milliseconds timeout_;
  Expect expect_;
  Server server_ = Server::awaited;
  int hang_ups_ = 0;
  zmq::context_t context_;
  zmq::socket_t socket_{context_, zmq::socket_type::req};
  zmq::socket_t monitor_{context_, zmq::socket_type::pair};
};

RpcClient::RpcClient(const std::string& endpoint, std::chrono::milliseconds timeout, Expect expect)
    : connection_(std::make_unique<Connection>(endpoint, timeout, expect)) {}

RpcClient::~RpcClient() = default;

RpcStatus RpcClient::exchange(std::string_view method, std::string_view body, std::string& error,
                              const std::function<void(const msgpack::object&)>& on_reply) {
  const std::string request = seal(method, body);
  trace("calls", request);
  const auto bytes = connection_->round_trip(request);
  if (!bytes) {
    trace(connection_->gone() ? "finds the coordinator gone" : "times out");
    return connection_->gone() ? RpcStatus::gone : RpcStatus::timeout;
  }
  trace("is told", *bytes);
  try {
    const Envelope reply(*bytes);
    if (reply.label() == "ok") {
      on_reply(reply.body());
      return RpcStatus::ok;
    }
    error = decode<std::string>(reply.body());
  } catch (const msgpack::type_error&) {
    error = fmt::format("a member of the reply to {} has the wrong type", method);
  } catch (const std::runtime_error& malformed) {
    error = malformed.what();
  }
  return RpcStatus::error;
}

}  // namespace kit
