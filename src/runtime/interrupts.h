// Lets a program clean up when it is told to stop.
#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <thread>

namespace kit {

// While this object lives, SIGINT (Ctrl-C), SIGTERM and SIGHUP call `clean_up`, and then end the
// process as they normally do. A signal that was ignored or had a handler is left alone.
// `clean_up` runs on a thread of its own, because a signal handler may call very few functions.
// That thread also calls `now_and_then`, ten times a second. Only one object may live at a time.
class Interrupts {
 public:
  Interrupts(std::function<void()> clean_up, std::function<void()> now_and_then);
  ~Interrupts();

 private:
  sigset_t taken_{};
  std::atomic<bool> stopping_ = false;
  std::thread thread_;
};

}  // namespace kit
