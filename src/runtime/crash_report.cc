#include "runtime/crash_report.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include "kit/error.h"

namespace kit {
namespace {

constexpr std::string_view note_prefix = "worker-";
constexpr std::size_t longest_subject = 500;

enum class Step : std::uint16_t { none, map, combine, reduce };

// The words that come before the input's name or the key.
std::string_view describe(Step step) {
  if (step == Step::map) return "in the app's map of the input \"";
  return step == Step::combine ? "in the app's combine of the key \""
                               : "in the app's reduce of the key \"";
}

// A worker maps its note into memory, so an update costs no system call.
struct Note {
  Step step;
  std::uint16_t size;
  std::array<char, longest_subject> subject;
};

App watched;
std::string output_at_crash;
Note* note = nullptr;

// Remembers one call of the app while it lasts. Calls nest: map's emit may call combine.
struct Call {
  Call(Step step, std::string_view subject) : step(step), subject(subject), outer(innermost) {
    innermost = this;
    if (note == nullptr || outer != nullptr) return;
    note->size = subject.copy(note->subject.data(), longest_subject);
    note->step = step;
  }
  ~Call() {
    innermost = outer;
    if (note != nullptr && outer == nullptr) note->step = Step::none;
  }

  Step step;
  std::string_view subject;
  const Call* outer;
  static inline thread_local const Call* innermost = nullptr;
};

// A signal handler calls this, so it allocates nothing.
void print_last_words(std::string_view what_happened) {
  const Call* call = Call::innermost;
  if (call == nullptr) return;
  while (call->outer != nullptr) call = call->outer;
  std::array<char, 4 * longest_subject> line;
  std::size_t size = 0;
  for (const std::string_view part :
       std::initializer_list<std::string_view>{program_invocation_short_name, ": ", what_happened,
                                               " ", describe(call->step), call->subject, "\""}) {
    for (const unsigned char byte : part.substr(0, longest_subject)) {
      line[size++] = byte < ' ' || byte == 0x7f ? '?' : static_cast<char>(byte);
    }
  }
  line[size++] = '\n';
  TEMP_FAILURE_RETRY(write(STDERR_FILENO, line.data(), size));
  TEMP_FAILURE_RETRY(write(STDOUT_FILENO, output_at_crash.data(), output_at_crash.size()));
}

constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
std::array<struct sigaction, NSIG> earlier_actions;

void on_crash(int signal, siginfo_t* details, void* context) {
  // A sanitizer has its own handler, and its report must still appear.
  const struct sigaction& earlier = earlier_actions[signal];
  sigaction(signal, &earlier, nullptr);
  print_last_words("crashed");
  if ((earlier.sa_flags & SA_SIGINFO) != 0) return earlier.sa_sigaction(signal, details, context);
  raise(signal);
}

// After a stack overflow, the handler needs another stack to run on.
class SpareStack {
 public:
  SpareStack() {
    stack_t stack{};
    if (sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
    constexpr std::size_t size = 64 << 10;
    memory_ = std::make_unique_for_overwrite<char[]>(size);
    stack = {.ss_sp = memory_.get(), .ss_flags = 0, .ss_size = size};
    sigaltstack(&stack, nullptr);
  }
  ~SpareStack() {
    const stack_t none{.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
    if (memory_) sigaltstack(&none, nullptr);
  }

  static void give_this_thread_one() { thread_local const SpareStack stack; }

 private:
  std::unique_ptr<char[]> memory_;
};

void map(std::string_view name, std::string_view contents, Emit emit) {
  SpareStack::give_this_thread_one();
  const Call call(Step::map, name);
  watched.map(name, contents, emit);
}

std::string combine(std::string_view key, Values& values) {
  const Call call(Step::combine, key);
  return watched.combine(key, values);
}

std::string reduce(std::string_view key, Values& values) {
  SpareStack::give_this_thread_one();
  const Call call(Step::reduce, key);
  return watched.reduce(key, values);
}

}  // namespace

const App& with_crash_report(const App& app, std::string last_output) {
  watched = app;
  output_at_crash = std::move(last_output);
  struct sigaction action{};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (const int signal : crash_signals) sigaction(signal, &action, &earlier_actions[signal]);
  std::atexit([] { print_last_words("exited"); });
  static const App reporting{map, reduce, app.combine != nullptr ? combine : nullptr,
                             app.split_after};
  return reporting;
}

void keep_crash_note(const Folder& job) {
  // A worker that cannot keep a note, as on a full disk, can still try its tasks.
  Descriptor file = job.open(std::string(note_prefix) + unique_name(), O_RDWR | O_CREAT | O_EXCL);
  const Note empty{};
  if (!file || write(file.get(), &empty, sizeof empty) != sizeof empty) return;
  void* memory = mmap(nullptr, sizeof(Note), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return;
  lock_for_life(file);
  file.release();  // It stays open and locked until the process ends.
  note = static_cast<Note*>(memory);
}

void print_crash_notes(const Folder& job) {
  for (const std::string& name : job.names()) {
    if (!name.starts_with(note_prefix)) continue;
    const Descriptor file = job.open(name, O_RDONLY);
    Note last{};
    if (owner_of(file) != Owner::dead || read(file.get(), &last, sizeof last) != sizeof last ||
        last.step == Step::none) {
      continue;
    }
    const std::string_view subject(last.subject.data(), longest_subject);
    // On a terminal, the line may hold a progress bar.
    const std::string line =
        fmt::format("{}{}: a worker died {}{}\"; its task needs another worker\n",
                    isatty(STDERR_FILENO) != 0 ? "\r\x1b[K" : "", program_invocation_short_name,
                    describe(last.step), printable(subject.substr(0, last.size)));
    std::fputs(line.c_str(), stderr);
    job.remove_all(name);
  }
}

}  // namespace kit
