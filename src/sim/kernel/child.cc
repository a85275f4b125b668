#include "sim/kernel/child.h"

#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <system_error>

namespace sim {
namespace {

constexpr long most_memory = 256 << 20;
constexpr long most_printed = 64 << 20;
constexpr long kept_printed = 32 << 10;
constexpr int looks_until_blocked = 10;

int checked(long result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return static_cast<int>(result);
}

std::string read_small_file(const std::string& path) {
  std::string text(512, '\0');
  const kit::Descriptor file(open(path.c_str(), O_RDONLY));
  text.resize(std::max<ssize_t>(read(file.get(), text.data(), text.size()), 0));
  return text;
}

// Whether every thread waits in the real kernel. One that only waits for a processor does not.
bool asleep(pid_t pid) {
  glob_t threads{};
  bool all =
      glob(("/proc/" + std::to_string(pid) + "/task/*/stat").c_str(), 0, nullptr, &threads) == 0;
  for (std::size_t at = 0; all && at < threads.gl_pathc; ++at) {
    all = read_small_file(threads.gl_pathv[at]).find(") S ") != std::string::npos;
  }
  globfree(&threads);
  return all;
}

long resident_bytes(pid_t pid) {
  const std::string sizes = read_small_file("/proc/" + std::to_string(pid) + "/statm");
  return std::strtol(sizes.c_str() + sizes.find(' ') + 1, nullptr, 10) * getpagesize();
}

}  // namespace

void start_watchdog() {
  struct sigaction interrupt{};  // Without SA_RESTART.
  interrupt.sa_handler = [](int) {};
  sigaction(SIGALRM, &interrupt, nullptr);
  constexpr itimerval every_tenth{{0, 100'000}, {0, 100'000}};
  setitimer(ITIMER_REAL, &every_tenth, nullptr);
}

Zygote::Zygote(char** command) : printed_(checked(memfd_create("printed", MFD_CLOEXEC), "memfd")) {
  int ends[2];
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), "socketpair");
  socket_ = kit::Descriptor(ends[0]);
  const kit::Descriptor theirs(ends[1]);
  pid_ = checked(fork(), "cannot start a process");
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(theirs.get(), zygote_socket);
  dup2(printed_.get(), STDOUT_FILENO);
  dup2(printed_.get(), STDERR_FILENO);
  execv(command[0], command);
  std::perror(command[0]);
  _exit(1);
}

std::int64_t Zygote::ask(const Record& record, int to_child, int from_child) {
  const int pipes[] = {to_child, from_child};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof pipes)] = {};
  Batch batch;
  batch.add(record);
  batch.send([&](char* bytes, std::size_t size) {
    iovec part{bytes, size};
    msghdr message{nullptr, 0, &part, 1, control, to_child < 0 ? 0 : sizeof control, 0};
    if (cmsghdr* header = CMSG_FIRSTHDR(&message)) {
      *header = {CMSG_LEN(sizeof pipes), SOL_SOCKET, SCM_RIGHTS};
      std::memcpy(CMSG_DATA(header), pipes, sizeof pipes);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket_.get(), &message, 0));
  });
  std::int64_t answer = 0;
  if (TEMP_FAILURE_RETRY(read(socket_.get(), &answer, sizeof answer)) != sizeof answer) {
    std::int64_t total = 0;
    throw std::runtime_error("the simulated program does not start: " + take_printed(total));
  }
  return answer;
}

void Zygote::share_processor() const {
  static const cpu_set_t allowed = [] {
    cpu_set_t all;
    checked(sched_getaffinity(0, sizeof all, &all), "sched_getaffinity");
    return all;
  }();
  sched_setaffinity(0, sizeof allowed, &allowed);
  usleep(1);  // Linux wakes us on an idle processor, if there is one.
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(std::max(sched_getcpu(), 0), &one);
  for (const pid_t process : {0, pid_}) sched_setaffinity(process, sizeof one, &one);
}

// All processes share one offset in the file, so that offset says how much is new.
std::int64_t Zygote::unread() const { return lseek(printed_.get(), 0, SEEK_CUR); }

std::string Zygote::take_printed(std::int64_t& total) {
  const std::int64_t size = unread();
  if (size <= 0) return {};
  total += size;
  std::string text(std::min<std::int64_t>(size, kept_printed), '\0');
  const ssize_t got = pread(printed_.get(), text.data(), text.size(), size - std::ssize(text));
  text.resize(std::max<ssize_t>(got, 0));
  lseek(printed_.get(), 0, SEEK_SET);
  return text;
}

Child::Child(Zygote& zygote, const Record& fork)
    : zygote_(zygote), watched_(Mode(fork.c) != Mode::debugged) {
  int down[2];
  int up[2];
  checked(pipe(down), "pipe");
  checked(pipe(up), "pipe");
  const kit::Descriptor theirs[] = {kit::Descriptor(down[0]), kit::Descriptor(up[1])};
  to_ = kit::Descriptor(down[1]);
  from_ = kit::Descriptor(up[0]);
  const std::int64_t answer = zygote.ask(fork, down[0], up[1]);
  errno = static_cast<int>(-answer);
  pid_ = checked(answer, "cannot start a process");
}

bool Child::run(Batch& mail, Batch& posts) {
  looks_asleep_ = 0;
  mail.send([&](const char* bytes, std::size_t size) {
    return TEMP_FAILURE_RETRY(write(to_.get(), bytes, size));
  });
  const auto started = std::chrono::steady_clock::now();
  const bool answered = posts.receive([&](char* bytes, std::size_t size) {
    ssize_t got = 0;
    while ((got = read(from_.get(), bytes, size)) < 0 && errno == EINTR && looks_healthy())
      continue;
    return got;
  });
  // Nobody passes a limit in a short turn, and looking would take longer than the turn.
  const bool was_short = std::chrono::steady_clock::now() - started < std::chrono::milliseconds(5);
  return answered && (was_short || looks_healthy());
}

bool Child::looks_healthy() {
  static const bool sanitized = std::getenv("ASAN_OPTIONS") != nullptr;
  if (!watched_) return true;
  looks_asleep_ = asleep(pid_) ? looks_asleep_ + 1 : 0;
  if (resident_bytes(pid_) > most_memory * (sanitized ? 4 : 1)) {
    trouble = {"limit", sanitized ? "1024 MiB of memory" : "256 MiB of memory"};
  } else if (printed + zygote_.unread() > most_printed) {
    trouble = {"limit", "64 MiB printed by one process"};
  } else if (looks_asleep_ >= looks_until_blocked) {
    trouble = {"unsupported", "a system call that blocks"};
  }
  return trouble.first.empty();
}

int Child::end() {
  if (pid_ > 0) {
    // A process that has begun to exit keeps its own status. One that only closed its pipe dies.
    kill(pid_, SIGKILL);
    const int status = static_cast<int>(zygote_.ask({Kind::reap, std::exchange(pid_, -1)}));
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }
  return status_;
}

}  // namespace sim
