#include "phoenix/thread_pool.h"

#include <chrono>
#include <utility>

namespace phoenix {

ThreadPool::ThreadPool(Place place, bool spin) : place_(std::move(place)), spin_(spin) {}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    work_ = nullptr;
    ++rounds_;
  }
  round_started_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::run(std::size_t threads, const Work& work) {
  if (threads <= 1) return work(0);
  while (helpers_.size() + 1 < threads) {
    helpers_.emplace_back(&ThreadPool::serve, this, helpers_.size() + 1, rounds_.load());
    place_(helpers_.size(), helpers_.back().native_handle());
  }
  {
    const std::lock_guard lock(mutex_);
    work_ = &work;
    threads_in_round_ = threads;
    still_working_ = threads - 1;
    ++rounds_;
  }
  round_started_.notify_all();
  work(0);
  await(round_ended_, [&] { return still_working_ == 0; });
}

void ThreadPool::serve(std::size_t thread, std::uint64_t rounds_seen) {
  while (true) {
    auto lock = await(round_started_, [&] { return rounds_ != rounds_seen; });
    rounds_seen = rounds_;
    const Work* work = work_;
    if (work == nullptr) return;
    if (thread >= threads_in_round_) continue;
    lock.unlock();
    (*work)(thread);
    lock.lock();
    if (--still_working_ == 0) round_ended_.notify_one();
  }
}

std::unique_lock<std::mutex> ThreadPool::await(std::condition_variable& signal,
                                               const std::function<bool()>& ready) {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  std::unique_lock lock(mutex_, std::defer_lock);
  while (spin_ && std::chrono::steady_clock::now() < give_up) {
    if (ready() && lock.try_lock()) return lock;
    std::this_thread::yield();
  }
  lock.lock();
  signal.wait(lock, ready);
  return lock;
}

}  // namespace phoenix
