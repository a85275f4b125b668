// Tells mrlab where a program of the student's crashes, throws, or is stuck.
//
// It does nothing unless MRLAB_STACKS is set. Then it writes lines such as "\x1e" "crash 1a2b 3c4d"
// to standard error. The numbers are the calls on the stack, as offsets in this program.
// src/mrlab/grading/stacks.py turns them into lines of source.
#include <dlfcn.h>
#include <execinfo.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <string_view>

// The linker puts these at the two ends of the program's code.
extern "C" char __executable_start, etext;  // NOLINT(bugprone-reserved-identifier)

namespace {

bool reporting = false;

// A signal handler calls this, so it allocates nothing.
void print_stack(std::string_view why) {
  constexpr int deepest = 64;
  const int earlier_error = errno;
  std::array<void*, deepest> addresses;
  std::array<char, 20 * deepest> line{'\x1e'};
  char* end = line.data() + 1 + why.copy(line.data() + 1, why.size());
  const int depth = backtrace(addresses.data(), deepest);
  for (int at = 0; at < depth; ++at) {
    const char* address = static_cast<char*>(addresses[at]);
    if (address <= &__executable_start || address >= &etext) continue;
    *end++ = ' ';
    end = std::to_chars(end, line.data() + line.size(), address - &__executable_start, 16).ptr;
  }
  *end++ = '\n';
  syscall(SYS_write, STDERR_FILENO, line.data(), end - line.data());
  errno = earlier_error;
}

void on_crash(int signal) {
  print_stack("crash");
  std::raise(signal);  // The handler has been reset, so this ends the process.
}

void handle(int signal, void (*handler)(int), int flags) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = flags | SA_ONSTACK;
  sigaction(signal, &action, nullptr);
}

[[gnu::constructor(102)]] void start_reporting() {
  if (std::getenv("MRLAB_STACKS") == nullptr) return;
  reporting = true;
  void* address = nullptr;
  backtrace(&address, 1);  // Its first call loads a library, which a signal handler must not do.

  // Text that waits in a buffer would be lost in a crash.
  static const std::ios_base::Init streams;
  std::cout << std::unitbuf;
  std::setvbuf(stdout, nullptr, _IONBF, 0);

  handle(SIGXCPU, [](int) { print_stack("stuck"); }, SA_RESTART);
  if (std::getenv("ASAN_OPTIONS") != nullptr) return;  // A sanitizer has handlers that say more.
  static std::array<char, 64 << 10> spare;             // For when the real stack has overflowed.
  const stack_t stack{.ss_sp = spare.data(), .ss_flags = 0, .ss_size = spare.size()};
  sigaltstack(&stack, nullptr);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) {
    handle(signal, on_crash, SA_RESETHAND | SA_NODEFER);
  }
}

}  // namespace

// Every `throw` calls this function. Where the exception is caught, its origin is no longer known.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[noreturn, gnu::visibility("default")]] void __cxa_throw(void* exception, void* type,
                                                                     void (*destroy)(void*)) {
  static void* const real = dlsym(RTLD_NEXT, "__cxa_throw");
  if (reporting) print_stack("throw");
  reinterpret_cast<decltype(&__cxa_throw)>(real)(exception, type, destroy);
  std::abort();
}
