// mrsim SOCKET PROGRAM [ARGUMENT...]: the simulator's kernel.
//
// It reads the grader's commands from the descriptor SOCKET, and answers with events. PROGRAM is
// linked with the shim. Each run works in the current folder, and first removes ALL that is in it.
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <optional>

#include "sim/kernel/run.h"

namespace {

void serve(int grader, char** program) {
  fcntl(grader, F_SETFD, FD_CLOEXEC);
  const sim::Folder folder;  // Valgrind needs $TMPDIR as it starts.
  sim::Zygote zygote(program);
  prctl(PR_SET_DUMPABLE, 0);  // Or a process could reach our descriptors through /proc.
  std::signal(SIGPIPE, SIG_IGN);
  sim::start_watchdog();
  zygote.ask({sim::Kind::reap, getpid()});  // This reaps nobody, but waits until it has started.

  std::optional<sim::Run> run;
  const auto read_commands = [&](char* bytes, std::size_t size) {
    return TEMP_FAILURE_RETRY(read(grader, bytes, size));
  };
  for (sim::Batch batch; batch.receive(read_commands);) {
    for (sim::Record command; batch.take(command);) {
      if (command.kind == sim::Kind::reset) {
        run.emplace(zygote, command);
      } else {
        run.value().obey(command);
      }
    }
    const std::string report = run.value().report();
    for (std::string_view rest = report; !rest.empty();) {
      const ssize_t written = TEMP_FAILURE_RETRY(write(grader, rest.data(), rest.size()));
      if (written < 0) return;
      rest.remove_prefix(written);
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::runtime_error("this program is for the grader to start");
  serve(std::stoi(argv[1]), argv + 2);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
