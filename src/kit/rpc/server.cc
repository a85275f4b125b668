#include <sys/stat.h>

#include <cstdio>
#include <map>
#include <optional>
#include <vector>

#include "kit/error.h"
#include "kit/rpc.h"
#include "kit/rpc/endpoint.h"
#include "kit/rpc/key.h"
#include "kit/rpc/sockets.h"

namespace kit {

struct RpcServer::State {
  std::optional<SocketClaim> claim;  // First, so that it outlasts the socket.
  zmq::context_t context;
  std::optional<Doorkeeper> doorkeeper;
  zmq::socket_t socket;
  Replies replies = Replies::at_once;
  std::map<std::string, LaterMethod> methods;
  std::string last_printed;  // A caller that retries must not fill the screen.

  void add(std::string_view name, LaterMethod method) {
    if (!methods.emplace(name, std::move(method)).second) {
      fail("two handlers for the method {}: each request type needs a name of its own", name);
    }
  }

  // The frames that lead a reply back to its caller. A REP socket keeps them itself, so it can have
  // only one request open. A ROUTER socket hands them to us, and the last of them is empty.
  using Route = std::vector<std::string>;

  // Returns nothing if no request is waiting, or if it is not from a REQ socket.
  std::optional<std::string> receive(Route& route) {
    zmq::message_t frame;
    const auto next = [&] { return socket.recv(frame, zmq::recv_flags::dontwait).has_value(); };
    while (replies == Replies::may_wait && (route.empty() || !route.back().empty())) {
      if (!sockets::despite_signals(next) || !frame.more()) return std::nullopt;
      route.push_back(frame.to_string());
    }
    return sockets::receive(socket);
  }

  void send(const Route& route, const std::string& reply) {
    trace("answers", reply);
    for (const std::string& frame : route) {
      const auto flags = zmq::send_flags::sndmore | zmq::send_flags::dontwait;
      sockets::despite_signals([&] { return socket.send(zmq::buffer(frame), flags); });
    }
    sockets::send(socket, reply);
  }

  // Errors are answered too: otherwise a REP socket could never receive another request.
  void answer(const Route& route, const std::string& bytes) {
    std::string name = "a request";
    try {
      const Envelope request(bytes);
      name = request.label().substr(0, 100);
      const auto method = methods.find(request.label());
      if (method == methods.end()) {
        fail("no handler for the method {}: call server.handle for it, before serve_one",
             request.label());
      }
      try {
        method->second(request.body(),
                       [this, route](std::string_view body) { send(route, seal("ok", body)); });
      } catch (const msgpack::type_error&) {
        fail("a member of the {} request has the wrong type", request.label());
      }
    } catch (...) {
      constexpr std::size_t longest_error = 4096;
      const std::string error = current_error().substr(0, longest_error);
      // The caller may ignore its status, and then this line is the only sign of the bug.
      const std::string line = fmt::format("exception while handling {}: {}", name, error);
      if (line != last_printed) std::fprintf(stderr, "%s\n", printable(line).c_str());
      last_printed = line;
      send(route, seal("error", encode(error)));
    }
  }
};

RpcServer::RpcServer(const std::string& endpoint, Replies replies)
    : state_(std::make_unique<State>()) {
  const auto [address, file, key_file] = Endpoint(endpoint);
  zmq::socket_t& socket = state_->socket;
  socket = {state_->context,
            replies == Replies::may_wait ? zmq::socket_type::router : zmq::socket_type::rep};
  state_->replies = replies;
  constexpr int for_the_last_reply = 1000;  // Milliseconds. The default is for ever.
  socket.set(zmq::sockopt::linger, for_the_last_reply);
  socket.set(zmq::sockopt::maxmsgsize, static_cast<std::int64_t>(max_message_size));
  sockets::notice_vanished_hosts(socket);

  if (key_file) {
    const Key key(*key_file);
    state_->doorkeeper.emplace(state_->context, key);
    key.secure_server(socket);
  }
  if (file) {
    state_->claim.emplace(*file);
    // The file's mode would leave a gap between bind and chmod, so ask who is calling as well.
    for (const uid_t user : {geteuid(), uid_t{0}}) {  // Root could get in anyway.
      if (zmq_setsockopt(socket.handle(), ZMQ_IPC_FILTER_UID, &user, sizeof user) != 0) {
        fail_to("restrict", address);
      }
    }
  }
  while (zmq_bind(socket.handle(), address.c_str()) != 0) {
    if (errno == ENODEV)
      fail("cannot listen on {}: give an IPv4 address of this host, or *", address);
    if (errno != EINTR) fail_to("listen on", address);
  }
  if (file && chmod(file->c_str(), 0600) != 0) fail_to("restrict", address);
}

RpcServer::~RpcServer() = default;

void RpcServer::add_method(std::string_view name, Method method) {
  state_->add(name, [method = std::move(method)](const msgpack::object& body, const Send& send) {
    send(method(body));
  });
}

void RpcServer::add_later_method(std::string_view name, LaterMethod method) {
  if (state_->replies != Replies::may_wait) {
    fail("to reply later to {}, make the RpcServer with kit::Replies::may_wait", name);
  }
  state_->add(name, std::move(method));
}

bool RpcServer::serve_one(std::chrono::milliseconds patience) {
  constexpr std::chrono::milliseconds a_year = std::chrono::years(1);  // So that max() cannot wrap.
  const auto deadline = sockets::Clock::now() + std::min(patience, a_year);
  while (sockets::wait({&state_->socket}, deadline)) {
    State::Route route;
    if (const auto request = state_->receive(route)) {
      trace("receives", *request);
      state_->answer(route, *request);
      return true;
    }
  }
  return false;
}

}  // namespace kit
