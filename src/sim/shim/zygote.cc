// Stops the program before any of the submission's code has run, and forks a process whenever the
// kernel asks. Each child returns from here, and goes on to the constructors of globals, and main.
#include <execinfo.h>
#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "sim/shim/process.h"

namespace sim {
namespace {

// Receives a request, and the two pipes that come with a `fork`.
bool receive_request(Batch& batch, int (&pipes)[2]) {
  return batch.receive([&](char* bytes, std::size_t size) {
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof pipes)];
    iovec part{bytes, size};
    msghdr message{nullptr, 0, &part, 1, control, sizeof control, 0};
    const ssize_t got = TEMP_FAILURE_RETRY(recvmsg(zygote_socket, &message, MSG_CMSG_CLOEXEC));
    const cmsghdr* header = got > 0 ? CMSG_FIRSTHDR(&message) : nullptr;
    if (header != nullptr) std::memcpy(pipes, CMSG_DATA(header), sizeof pipes);
    return got;
  });
}

void become_child(const Record& request, const int (&pipes)[2]) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  close(zygote_socket);
  if (chdir(std::string(request.name).c_str()) != 0) _exit(1);
  char* settings = static_cast<char*>(std::malloc(request.data.size()));  // putenv keeps them.
  const char* const end = settings + request.data.copy(settings, request.data.size());
  for (; settings < end; settings += std::strlen(settings) + 1) putenv(settings);
  begin_process(request, pipes[0], pipes[1]);
}

// What is done here once need not be done in every child.
void warm_up() {
  mallopt(M_ARENA_MAX, 1);
  std::setvbuf(stdout, nullptr, _IONBF, 0);  // A process that dies must lose no text.
  void* address = nullptr;
  backtrace(&address, 1);
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
  system_call(SYS_getpid);
}

[[gnu::constructor(101)]] void serve_kernel() {
  if (fcntl(zygote_socket, F_GETFD) < 0) {
    std::fputs("this program runs only in the simulator: use ./test-mr.sh --replay\n", stderr);
    _exit(2);
  }
  warm_up();
  // The batch never grows, so the heap that a child starts with does not depend on earlier runs.
  Batch batch;
  batch.reserve(64 << 10);
  int pipes[2] = {-1, -1};
  for (Record request; receive_request(batch, pipes) && batch.take(request);) {
    std::int64_t answer = 0;
    if (request.kind == Kind::reap) {
      int status = 0;
      TEMP_FAILURE_RETRY(waitpid(static_cast<pid_t>(request.a), &status, 0));
      answer = status;
    } else {
      answer = SIM_CALL_REAL(fork);
      if (answer == 0) return become_child(request, pipes);
      if (answer < 0) answer = -errno;
      for (const int pipe : pipes) close(pipe);
    }
    system_call(SYS_write, zygote_socket, &answer, sizeof answer);
  }
  _exit(0);
}

}  // namespace
}  // namespace sim
