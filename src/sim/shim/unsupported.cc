// What the simulator cannot follow. A submission that calls one of these is graded live instead.
// This file includes no header that declares them, since their arguments do not matter.
#include <string_view>

namespace sim {
[[noreturn]] void give_up(std::string_view kind, std::string_view text);
}

#define UNSUPPORTED(function)                                                        \
  extern "C" [[gnu::visibility("default")]] void refuse_##function() asm(#function); \
  void refuse_##function() { sim::give_up("unsupported", #function); }

// Other processes.
UNSUPPORTED(fork)
UNSUPPORTED(vfork)
UNSUPPORTED(posix_spawn)
UNSUPPORTED(posix_spawnp)
UNSUPPORTED(system)
UNSUPPORTED(popen)

// Waiting in the real kernel, or on its clock.
UNSUPPORTED(socket)
UNSUPPORTED(socketpair)
UNSUPPORTED(pipe2)
UNSUPPORTED(eventfd)
UNSUPPORTED(epoll_wait)
UNSUPPORTED(inotify_add_watch)
UNSUPPORTED(timerfd_create)
UNSUPPORTED(timer_create)
UNSUPPORTED(setitimer)
UNSUPPORTED(alarm)
UNSUPPORTED(pause)
UNSUPPORTED(sigwait)
UNSUPPORTED(pthread_cancel)
UNSUPPORTED(pthread_barrier_wait)

// The parts of ZeroMQ that sockets.cc leaves out.
UNSUPPORTED(zmq_proxy)
UNSUPPORTED(zmq_proxy_steerable)
UNSUPPORTED(zmq_unbind)
UNSUPPORTED(zmq_disconnect)
UNSUPPORTED(zmq_msg_get)
UNSUPPORTED(zmq_msg_gets)
UNSUPPORTED(zmq_curve_keypair)
UNSUPPORTED(zmq_curve_public)
UNSUPPORTED(zmq_z85_decode)
