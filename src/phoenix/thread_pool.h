// Threads that last from one phase and one job to the next.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace phoenix {

// The caller is thread 0. The others are started when they are first needed.
class ThreadPool {
 public:
  // Takes the thread's number. It must not throw.
  using Work = std::function<void(std::size_t thread)>;

  using Place = std::function<void(std::size_t thread, std::thread::native_handle_type)>;

  // `place` is called for each new thread, by the thread that made it. With `spin`, a thread looks
  // for more work for a moment before it sleeps, which pays when phases are short and every thread
  // has a processor.
  ThreadPool(Place place, bool spin);
  ~ThreadPool();

  // Calls `work` once on each of `threads` threads, and returns when all have returned.
  void run(std::size_t threads, const Work& work);

 private:
  void serve(std::size_t thread, std::uint64_t rounds_seen);
  std::unique_lock<std::mutex> await(std::condition_variable& signal,
                                     const std::function<bool()>& ready);

  Place place_;
  bool spin_;
  std::vector<std::thread> helpers_;

  // All change only under the mutex. Two are atomic so that they can be watched without it.
  std::mutex mutex_;
  std::condition_variable round_started_;
  std::condition_variable round_ended_;
  std::atomic<std::uint64_t> rounds_ = 0;
  std::atomic<std::size_t> still_working_ = 0;
  std::size_t threads_in_round_ = 0;
  const Work* work_ = nullptr;  // If this is null in a round, the threads exit.
};

}  // namespace phoenix
