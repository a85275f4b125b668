#include "sim/shim/trouble.h"

#include <execinfo.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/time.h>

#include <csignal>
#include <cstdlib>

#include "sim/shim/process.h"

// The linker puts these at the two ends of the program's code.
extern "C" char __executable_start, etext;  // NOLINT(bugprone-reserved-identifier)

namespace sim {
namespace {

volatile int ticks_without_progress = 0;
volatile std::size_t thread_count = 1;
int most_ticks = 0;
Nanos debug_at = never;

void report_crash(int number) {
  post({.kind = Kind::site, .data = here()});
  send_posts();
  std::raise(number);  // The handler has been reset.
}

void count_tick(int /*number*/) {
  ticks_without_progress = ticks_without_progress + 1;
  if (ticks_without_progress < most_ticks) return;
  // With several threads, it may be waiting for another one, which only a real machine would run.
  if (thread_count > 1) give_up("unsupported", "a thread that loops without a lock or a sleep");
  give_up("loop", "");
}

void handle(int number, void (*handler)(int), int flags) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(number, &action, nullptr);
}

bool has_debugger() {
  char status[4096] = {};
  const long file = system_call(SYS_openat, AT_FDCWD, "/proc/thread-self/status", O_RDONLY);
  system_call(SYS_read, file, status, sizeof status - 1);
  system_call(SYS_close, file);
  return std::strstr(status, "TracerPid:\t0") == nullptr;
}

// What was posted last, such as a reply, still leaves when the process exits.
[[gnu::destructor(101)]] void send_last_posts() {
  if (simulating) send_posts();
}

}  // namespace

std::string_view here() {
  constexpr int deepest = 48;
  static std::uint32_t offsets[deepest];
  void* addresses[deepest];
  const bool was_simulating = std::exchange(simulating, false);  // The unwinder takes locks.
  const int depth = backtrace(addresses, deepest);
  simulating = was_simulating;
  std::size_t kept = 0;
  for (int at = 0; at < depth; ++at) {
    const char* address = static_cast<char*>(addresses[at]);
    if (address > &__executable_start && address < &etext) {
      offsets[kept++] = address - &__executable_start;
    }
  }
  return {reinterpret_cast<char*>(offsets), kept * sizeof offsets[0]};
}

void catch_trouble(Mode mode) {
  if (mode == Mode::debugged) {
    if (const char* time = std::getenv("MRLAB_DEBUG_AT"))
      debug_at = std::strtoll(time, nullptr, 10);
    return;
  }
  const bool sanitized = std::getenv("ASAN_OPTIONS") != nullptr;
  if (!sanitized && mode == Mode::traced) {  // A sanitizer has handlers that say more.
    static char spare_stack[64 << 10];       // For when the real one has overflowed.
    const stack_t stack{spare_stack, 0, sizeof spare_stack};
    sigaltstack(&stack, nullptr);
    for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
      handle(number, report_crash, SA_ONSTACK | SA_RESETHAND | SA_NODEFER);
    }
  }
  // This timer counts processor time, so a busy machine does not run it down.
  constexpr itimerval every_quarter_second{{0, 250'000}, {0, 250'000}};
  most_ticks = sanitized ? 16 : 5;
  handle(SIGPROF, count_tick, SA_RESTART);
  system_call(SYS_setitimer, ITIMER_PROF, &every_quarter_second, nullptr);
}

void note_progress(std::size_t threads) {
  ticks_without_progress = 0;
  thread_count = threads;
}

void stop_if_debugged() {
  if (now() < debug_at) return;
  debug_at = never;
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  prctl(PR_SET_NAME, "mrlab-debugged");  // The grader finds this thread by that name.
  for (constexpr timespec a_moment{0, 20 * millisecond}; !has_debugger();) {
    system_call(SYS_nanosleep, &a_moment, nullptr);
  }
  std::raise(SIGTRAP);
}

// A sanitizer makes a pipe to test whether memory can be read. Any other pipe cannot be simulated.
SIM_EXPORT int pipe(int ends[2]) noexcept {
  const char* caller = static_cast<char*>(__builtin_return_address(0));
  const bool from_program = caller > &__executable_start && caller < &etext;
  if (from_program || std::getenv("ASAN_OPTIONS") == nullptr) give_up("unsupported", "pipe");
  return static_cast<int>(system_call(SYS_pipe2, ends, 0));
}

void give_up(std::string_view kind, std::string_view text) {
  post({.kind = Kind::site, .data = here()});
  post({.kind = Kind::trouble, .name = kind, .data = text});
  send_posts();
  while (true) system_call(SYS_exit_group, 1);
}

}  // namespace sim
