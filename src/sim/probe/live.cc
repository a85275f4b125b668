// The line to the grader from a real worker. harness/live/probe.py is the other end.
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <csignal>
#include <cstdlib>

#include "kit/detail/descriptor.h"
#include "kit/error.h"
#include "sim/probe/link.h"

namespace probe {
namespace {

// The grader's words.
constexpr char fail = 'f';
constexpr char die_writing = 'w';

// With the grader gone nothing is left to do, and an exception could be caught.
[[noreturn]] void give_up() { std::_Exit(125); }

// One connection for each thread, and a new one after a fork.
int connection() {
  thread_local kit::Descriptor line;
  thread_local pid_t owner = 0;
  if (owner != getpid()) {
    owner = getpid();
    line = kit::Descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    sockaddr_un address{};
    address.sun_family = AF_UNIX;
    setting("MRLAB_PROBE").copy(address.sun_path, sizeof address.sun_path - 1);
    const auto* generic = reinterpret_cast<const sockaddr*>(&address);
    if (TEMP_FAILURE_RETRY(connect(line.get(), generic, sizeof address)) != 0) give_up();
  }
  return line.get();
}

// The kernel then cuts the next write to a file short, and kills the process at the one after.
void limit_file_size() {
  constexpr rlimit a_few_bytes{9, 9};
  std::signal(SIGXFSZ, SIG_DFL);
  setrlimit(RLIMIT_FSIZE, &a_few_bytes);
}

}  // namespace

bool stop_at(std::string_view point, std::string_view name, std::size_t size,
             std::string_view detail) {
  const int saved_errno = errno;
  const int line = connection();
  const std::string message = fmt::format("{} {} {} {} {}\n", setting("MRLAB_TOKEN"), point,
                                          to_hex(name), size, to_hex(detail));
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(line, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (sent < 0) give_up();
    rest.remove_prefix(sent);
  }
  char word = 0;
  if (TEMP_FAILURE_RETRY(read(line, &word, 1)) != 1) give_up();
  if (word == die_writing) limit_file_size();
  errno = saved_errno;
  return word != fail;
}

}  // namespace probe
