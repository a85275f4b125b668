#include "runtime/interrupts.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include <semaphore.h>

namespace kit {
namespace {

constexpr std::array stop_signals{SIGINT, SIGTERM, SIGHUP};

sem_t wake_up;
pid_t owner = 0;
std::atomic<int> received = 0;

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  raise(signal);
}

void on_signal(int signal) {
  if (getpid() != owner) return die_of(signal);  // A child of fork has no thread to wake.
  received = signal;
  sem_post(&wake_up);
}

void wait_a_little() {
  constexpr long second = 1'000'000'000;
  timespec deadline{};
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  const long nanoseconds = deadline.tv_nsec + second / 10;
  deadline = {deadline.tv_sec + nanoseconds / second, nanoseconds % second};
  sem_clockwait(&wake_up, CLOCK_MONOTONIC, &deadline);
}

}  // namespace

Interrupts::Interrupts(std::function<void()> clean_up, std::function<void()> now_and_then) {
  owner = getpid();
  sem_init(&wake_up, 0, 0);
  sigemptyset(&taken_);
  try {
    thread_ = std::thread([this, clean_up = std::move(clean_up), look = std::move(now_and_then)] {
      for (wait_a_little(); received == 0 && !stopping_; wait_a_little()) look();
      if (received == 0) return;
      clean_up();
      die_of(received);
      // The first process of a container cannot signal itself.
      syscall(SYS_exit_group, 128 + received);
    });
  } catch (const std::system_error&) {
    return;  // No more threads are allowed. The job can still run, and the next one cleans up.
  }
  for (const int signal : stop_signals) {
    struct sigaction before{};
    sigaction(signal, nullptr, &before);
    if (before.sa_handler != SIG_DFL) continue;
    std::signal(signal, on_signal);
    sigaddset(&taken_, signal);
  }
}

Interrupts::~Interrupts() {
  for (const int signal : stop_signals) {
    if (sigismember(&taken_, signal) == 1) std::signal(signal, SIG_DFL);
  }
  stopping_ = true;
  sem_post(&wake_up);
  if (thread_.joinable()) thread_.join();
}

}  // namespace kit
