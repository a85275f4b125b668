// What students' code relies on, inside the simulator. Any of these would hang if a call went to
// the real C library.
#include <gtest/gtest.h>
#include <unistd.h>

#include <condition_variable>
#include <filesystem>
#include <fstream>
#include <future>
#include <latch>
#include <random>
#include <semaphore>
#include <shared_mutex>
#include <thread>
#include <zmq_addon.hpp>

namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using std::this_thread::sleep_for;

// Returns how many whole minutes `action` takes.
auto minutes_for(auto action) {
  const auto start = Clock::now();
  action();
  return (Clock::now() - start + 1s) / 1min;
}

TEST(Shim, WaitingIsFreeAndBothClocksMove) {
  const auto date = std::chrono::system_clock::now();
  EXPECT_EQ(minutes_for([] { sleep_for(24h); }), 24 * 60);
  EXPECT_EQ(minutes_for([] { sleep(120); }), 2);
  EXPECT_EQ((std::chrono::system_clock::now() - date) / 1min, 24 * 60 + 2);
}

TEST(Shim, ALoopOnTheClockEnds) {
  const auto spin = [] {
    for (const auto end = Clock::now() + 1min; Clock::now() < end;) continue;
  };
  EXPECT_EQ(minutes_for(spin), 1);
}

TEST(Shim, LocksKeepOthersOut) {
  std::timed_mutex mutex;
  std::shared_mutex shared;
  const std::jthread owner([&] {
    const std::scoped_lock both(mutex, shared);
    sleep_for(10min);
  });
  sleep_for(1ms);
  EXPECT_EQ(minutes_for([&] { EXPECT_FALSE(mutex.try_lock_for(3min)); }), 3);
  EXPECT_EQ(minutes_for([&] { const std::shared_lock reading(shared); }), 7);
}

TEST(Shim, ConditionVariablesWakeAndTimeOut) {
  std::mutex mutex;
  std::condition_variable_any changed;
  bool ready = false;
  const std::jthread stopped([&](const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    EXPECT_FALSE(changed.wait(lock, stop, [] { return false; }));
  });
  const std::jthread setter([&] {
    sleep_for(5min);
    const std::lock_guard lock(mutex);
    ready = true;
    changed.notify_all();
  });
  std::unique_lock lock(mutex);
  EXPECT_FALSE(
      changed.wait_until(lock, std::chrono::system_clock::now() + 2min, [&] { return ready; }));
  EXPECT_EQ(minutes_for([&] { changed.wait(lock, [&] { return ready; }); }), 3);
}

TEST(Shim, FuturesLatchesSemaphoresAndAtomicsWait) {
  std::latch latch(1);
  std::binary_semaphore semaphore(0);
  std::atomic<int> flag = 0;
  auto answer = std::async(std::launch::async, [&] {
    sleep_for(1min);
    latch.count_down();
    sleep_for(2min);
    semaphore.release();
    sleep_for(3min);
    flag = 1;
    flag.notify_all();
    sleep_for(4min);
    return 42;
  });
  EXPECT_EQ(minutes_for([&] { latch.wait(); }), 1);
  EXPECT_EQ(minutes_for([&] { semaphore.acquire(); }), 2);
  EXPECT_EQ(minutes_for([&] { flag.wait(0); }), 3);
  EXPECT_EQ(answer.wait_for(1min), std::future_status::timeout);
  EXPECT_EQ(minutes_for([&] { EXPECT_EQ(answer.get(), 42); }), 3);
}

TEST(Shim, StreamsWriteSeekAppendAndCopy) {
  FILE* file = std::fopen("by-stdio", "w+");
  std::fputs("abcdef", file);
  std::fseek(file, 2, SEEK_SET);
  EXPECT_EQ(std::fgetc(file), 'c');
  EXPECT_EQ(std::fclose(file), 0);
  std::ofstream("by-stdio", std::ios::app) << std::string(20'000, 'x');
  std::filesystem::copy_file("by-stdio", "copy");
  EXPECT_EQ(std::ifstream("copy", std::ios::ate).tellg(), 20'006);
}

TEST(Shim, ARouterCanKeepARequestForLater) {
  zmq::context_t context;
  zmq::socket_t router(context, zmq::socket_type::router);
  zmq::socket_t first(context, zmq::socket_type::req);
  zmq::socket_t second(context, zmq::socket_type::req);
  first.connect("tcp://127.0.0.1:7000");
  first.send(zmq::str_buffer("first"));  // Queued, since nobody listens yet.
  router.bind("tcp://*:7000");
  zmq::multipart_t kept(router);
  second.connect("tcp://127.0.0.1:7000");
  second.send(zmq::str_buffer("second"));
  zmq::multipart_t(router).send(router);
  EXPECT_EQ(zmq::multipart_t(second).popstr(), "second");
  EXPECT_THROW(first.send(zmq::str_buffer("out of turn")), zmq::error_t);
  kept.send(router);
  EXPECT_EQ(zmq::multipart_t(first).popstr(), "first");
}

// simulated_test.py compares this line between runs.
TEST(Shim, ShowsAllThatIsLeftToChance) {
  std::string order;
  std::mutex mutex;
  {
    std::vector<std::jthread> threads;
    for (char name = 'a'; name < 'i'; ++name) {
      threads.emplace_back([&, name] {
        std::ofstream(std::string(1, name)) << name;
        const std::lock_guard lock(mutex);
        order += name;
      });
    }
  }
  EXPECT_EQ(order.size(), 8);
  for (const auto& entry : std::filesystem::directory_iterator(".")) order += entry.path();
  char name[] = "XXXXXX";
  close(mkstemp(name));
  std::cout << "chance: " << order << name << std::random_device()() << getpid() << ' '
            << std::filesystem::last_write_time("a").time_since_epoch().count() << '\n';
}

}  // namespace
