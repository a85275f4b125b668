// ZeroMQ's C interface, on simulated sockets. The real library has threads and a clock of its own,
// so it cannot run here. rpc_test runs against both, which keeps them alike.
#pragma GCC visibility push(default)
#include <zmq.h>
#pragma GCC visibility pop

#include <algorithm>
#include <new>
#include <span>

#include "sim/shim/process.h"
#include "sim/shim/socket.h"

namespace sim {
namespace {

// What a zmq_msg_t holds here. cppzmq copies those as plain bytes.
struct Frame {
  std::string* bytes = new std::string;
  bool more = false;
};

Frame& frame_in(const zmq_msg_t* message) {
  return *std::launder(reinterpret_cast<Frame*>(const_cast<zmq_msg_t*>(message)));
}

Socket& socket_in(void* handle) { return *static_cast<Socket*>(handle); }

int result_of(int error, std::size_t size = 0) {
  if (error == 0) return static_cast<int>(size);
  errno = error;
  return -1;
}

}  // namespace
}  // namespace sim

using sim::frame_in;
using sim::result_of;
using sim::socket_in;

int zmq_errno() { return errno; }

const char* zmq_strerror(int error) {
  if (error == EFSM) return "this socket must take turns to send and to receive";
  return error == ETERM ? "the context has been shut down" : std::strerror(error);
}

void zmq_version(int* major, int* minor, int* patch) {
  *major = ZMQ_VERSION_MAJOR;
  *minor = ZMQ_VERSION_MINOR;
  *patch = ZMQ_VERSION_PATCH;
}

void* zmq_ctx_new() { return new sim::Context; }
int zmq_ctx_set(void* /*context*/, int /*option*/, int /*value*/) { return 0; }
int zmq_ctx_get(void* /*context*/, int /*option*/) { return 1; }

int zmq_ctx_shutdown(void* context) {
  static_cast<sim::Context*>(context)->shut_down = true;
  sim::wake(&sim::Socket::news);
  return 0;
}

// The context is not freed, since other threads may still have sockets in it.
int zmq_ctx_term(void* context) { return zmq_ctx_shutdown(context); }
int zmq_ctx_destroy(void* context) { return zmq_ctx_shutdown(context); }

void* zmq_socket(void* context, int type) {
  return new sim::Socket(*static_cast<sim::Context*>(context), type);
}

int zmq_close(void* socket) {
  delete &socket_in(socket);
  return 0;
}

int zmq_bind(void* socket, const char* address) {
  return result_of(socket_in(socket).bind(address));
}

int zmq_connect(void* socket, const char* address) {
  return result_of(socket_in(socket).connect(address));
}

int zmq_socket_monitor(void* socket, const char* address, int events) {
  socket_in(socket).monitor(address, events);
  return 0;
}

int zmq_setsockopt(void* socket, int option, const void* value, std::size_t size) {
  socket_in(socket).options[option].assign(static_cast<const char*>(value), size);
  return 0;
}

int zmq_getsockopt(void* handle, int option, void* value, std::size_t* size) {
  sim::Socket& socket = socket_in(handle);
  if (option == ZMQ_FD) sim::give_up("unsupported", "ZMQ_FD");
  if (const auto found = socket.options.find(option); found != socket.options.end()) {
    *size = found->second.copy(static_cast<char*>(value), *size);
    return 0;
  }
  int number = option == ZMQ_RCVTIMEO || option == ZMQ_SNDTIMEO || option == ZMQ_LINGER ? -1 : 0;
  if (option == ZMQ_RCVMORE) number = socket.has_more() ? 1 : 0;
  if (option == ZMQ_TYPE) number = socket.type;
  if (option == ZMQ_EVENTS) {
    sim::spend_time(16);
    number = socket.events();
  }
  std::memset(value, 0, *size);
  std::memcpy(value, &number, std::min(*size, sizeof number));
  return 0;
}

int zmq_msg_init(zmq_msg_t* message) {
  new (message) sim::Frame;
  return 0;
}

int zmq_msg_init_size(zmq_msg_t* message, std::size_t size) {
  zmq_msg_init(message);
  frame_in(message).bytes->resize(size);
  return 0;
}

int zmq_msg_init_data(zmq_msg_t* message, void* bytes, std::size_t size, zmq_free_fn* release,
                      void* hint) {
  zmq_msg_init(message);
  frame_in(message).bytes->assign(static_cast<char*>(bytes), size);
  if (release != nullptr) release(bytes, hint);
  return 0;
}

int zmq_msg_close(zmq_msg_t* message) {
  delete std::exchange(frame_in(message).bytes, nullptr);
  return 0;
}

int zmq_msg_copy(zmq_msg_t* to, zmq_msg_t* from) {
  *frame_in(to).bytes = *frame_in(from).bytes;
  frame_in(to).more = frame_in(from).more;
  return 0;
}

int zmq_msg_move(zmq_msg_t* to, zmq_msg_t* from) {
  zmq_msg_copy(to, from);
  frame_in(from).bytes->clear();
  return 0;
}

void* zmq_msg_data(zmq_msg_t* message) { return frame_in(message).bytes->data(); }
std::size_t zmq_msg_size(const zmq_msg_t* message) { return frame_in(message).bytes->size(); }
int zmq_msg_more(const zmq_msg_t* message) { return frame_in(message).more ? 1 : 0; }

int zmq_send(void* socket, const void* bytes, std::size_t size, int flags) {
  const std::string frame(static_cast<const char*>(bytes), size);
  return result_of(socket_in(socket).send(frame, (flags & ZMQ_SNDMORE) != 0), size);
}

int zmq_send_const(void* socket, const void* bytes, std::size_t size, int flags) {
  return zmq_send(socket, bytes, size, flags);
}

int zmq_msg_send(zmq_msg_t* message, void* socket, int flags) {
  const int sent = zmq_send(socket, zmq_msg_data(message), zmq_msg_size(message), flags);
  if (sent >= 0) frame_in(message).bytes->clear();
  return sent;
}

int zmq_msg_recv(zmq_msg_t* message, void* socket, int flags) {
  sim::Frame& frame = frame_in(message);
  const int error = socket_in(socket).receive(*frame.bytes, (flags & ZMQ_DONTWAIT) == 0);
  frame.more = socket_in(socket).has_more();
  return result_of(error, frame.bytes->size());
}

int zmq_recv(void* socket, void* buffer, std::size_t size, int flags) {
  std::string frame;
  const int error = socket_in(socket).receive(frame, (flags & ZMQ_DONTWAIT) == 0);
  frame.copy(static_cast<char*>(buffer), size);
  return result_of(error, frame.size());
}

int zmq_poll(zmq_pollitem_t* items, int count, long timeout) {
  const bool endless = timeout < 0 || timeout > sim::never / 2 / sim::millisecond;
  const sim::Nanos deadline = endless ? sim::never : sim::now() + timeout * sim::millisecond;
  if (timeout == 0) sim::spend_time(64);
  do {
    int ready = 0;
    for (zmq_pollitem_t& item : std::span(items, count)) {
      if (item.socket == nullptr) sim::give_up("unsupported", "zmq_poll on a descriptor");
      if (socket_in(item.socket).context.shut_down) return result_of(ETERM);
      item.revents = static_cast<short>(socket_in(item.socket).events() & item.events);
      if (item.revents != 0) ++ready;
    }
    if (ready > 0) return ready;
  } while (timeout != 0 && sim::wait_on(&sim::Socket::news, deadline));
  return 0;
}
