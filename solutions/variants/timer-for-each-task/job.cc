// A coordinator of threads. One serves calls, the main one opens each phase and sleeps on a
// condition variable until it ends, and each running task has a timer thread that puts it back in
// the queue. Workers report failures, and a task that fails too often ends the job.
#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "kit/atomic_file.h"
#include "kit/error.h"
#include "kit/groups.h"
#include "kit/ihash.h"
#include "kit/job.h"
#include "kit/map_file.h"
#include "kit/output_folder.h"
#include "kit/record_file.h"
#include "kit/rpc.h"

namespace mr {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

struct Task {
  int index = -1;  // Maps come first, then reduces. -1 means that there is nothing to do just now.
  int maps = 0, reducers = 0;
  std::string file;
  long attempt = 0;
  MSGPACK_DEFINE_MAP(index, maps, reducers, file, attempt);
};

struct Ask {
  static constexpr std::string_view method = "Ask";
  using Reply = Task;
};

struct Report {
  static constexpr std::string_view method = "Report";
  using Reply = kit::NoReply;
  int index = 0;
  long attempt = 0;
  std::optional<std::string> error;
  MSGPACK_DEFINE_MAP(index, attempt, error);
};

class Coordinator {
 public:
  explicit Coordinator(const kit::CoordinatorOptions& options)
      : options_(options), maps_(options.files.size()), slots_(maps_ + options.reducers) {}

  void run() {
    std::jthread server([this] { serve(); });
    std::unique_lock lock(mutex_);
    run_phase(lock, 0, maps_);
    run_phase(lock, maps_, maps_ + options_.reducers);
    over_ = true;
    changed_.notify_all();
    if (error_) throw std::runtime_error(*error_);
  }

 private:
  static constexpr int most_failures = 8;
  enum class State { waiting, running, finished };
  struct Slot {
    State state = State::waiting;
    long attempt = 0;
    int failures = 0;
  };

  void run_phase(std::unique_lock<std::mutex>& lock, int begin, int end) {
    if (error_) return;
    for (int index = begin; index < end; ++index) queue_.push_back(index);
    unfinished_ = end - begin;
    changed_.wait(lock, [&] { return unfinished_ == 0 || error_; });
  }

  bool is_over() {
    const std::lock_guard lock(mutex_);
    return over_;
  }

  void serve() try {
    kit::RpcServer server(options_.endpoint);
    server.handle<Ask>([&](const Ask&) { return assign(); });
    server.handle<Report>([&](const Report& report) { return record(report); });
    while (!is_over()) server.serve_one(50ms);
  } catch (...) {
    const std::lock_guard lock(mutex_);
    error_ = kit::current_error();
    changed_.notify_all();
  }

  Task assign() {
    std::jthread timer;  // Outlives the lock: the old timer needs it in order to end.
    const std::lock_guard lock(mutex_);
    if (queue_.empty()) return {};
    const int index = queue_.front();
    Slot& slot = slots_[index];
    timer = std::jthread(&Coordinator::watch, this, index, slot.attempt + 1, Clock::now());
    timer.swap(timers_[index]);
    queue_.pop_front();
    slot.state = State::running;
    ++slot.attempt;
    const std::string file = index < maps_ ? options_.files[index] : "";
    return {index, maps_, options_.reducers, file, slot.attempt};
  }

  kit::NoReply record(const Report& report) {
    std::jthread timer;  // As in assign.
    const std::lock_guard lock(mutex_);
    Slot& slot = slots_.at(report.index);
    if (slot.state == State::finished) return {};
    if (report.error) {
      if (slot.state != State::running || slot.attempt != report.attempt) return {};
      if (++slot.failures == most_failures) error_ = report.error;
      slot.state = State::waiting;
      queue_.push_back(report.index);
    } else {
      slot.state = State::finished;
      std::erase(queue_, report.index);
      --unfinished_;
    }
    timer.swap(timers_[report.index]);
    changed_.notify_all();
    return {};
  }

  // A timer thread. It waits in steps, because a very long timeout would overflow the clock.
  void watch(int index, long attempt, Clock::time_point start) {
    std::unique_lock lock(mutex_);
    Slot& slot = slots_[index];
    while (!over_ && slot.state == State::running && slot.attempt == attempt) {
      const auto spent = std::chrono::floor<milliseconds>(Clock::now() - start);
      if (spent >= options_.task_timeout) {
        slot.state = State::waiting;
        queue_.push_back(index);
        return;
      }
      changed_.wait_for(lock, std::min<milliseconds>(options_.task_timeout - spent, 1min));
    }
  }

  const kit::CoordinatorOptions& options_;
  const int maps_;
  std::mutex mutex_;  // Guards all that follows.
  std::condition_variable changed_;
  std::vector<Slot> slots_;
  std::deque<int> queue_;
  int unfinished_ = 0;
  bool over_ = false;
  std::optional<std::string> error_;
  std::vector<std::jthread> timers_{slots_.size()};  // Last, so that they are joined first.
};

std::string map_output(int map) { return "mr-map-" + std::to_string(map); }

void run_map(const kit::App& app, const Task& task) {
  kit::RecordWriter out(map_output(task.index), task.reducers);
  kit::map_file(app, task.file, [&](std::string_view key, std::string_view value) {
    out.write(key, value, kit::ihash(key) % task.reducers);
  });
  out.commit();
}

void run_reduce(const kit::App& app, const Task& task) {
  const int reducer = task.index - task.maps;
  kit::Groups groups(app);
  for (int map = 0; map < task.maps; ++map) {
    kit::RecordReader in(map_output(map), reducer);
    while (const auto record = in.next()) groups(record->key, record->value);
  }
  kit::AtomicFile out(kit::output_name(reducer));
  groups.emit_reduced([&](auto key, auto value) { out.write({key, " ", value, "\n"}); });
  out.commit();
}

// Calls until there is a reply. Returns nothing if the coordinator is gone.
template <class Request>
std::optional<typename Request::Reply> insist(kit::RpcClient& client, const Request& request) {
  while (true) {
    const auto result = client.call(request);
    if (result.status == kit::RpcStatus::ok) return result.reply;
    if (result.status == kit::RpcStatus::gone) return std::nullopt;
    std::this_thread::sleep_for(20ms);
  }
}

}  // namespace

void run_coordinator(const kit::CoordinatorOptions& options) { Coordinator(options).run(); }

void run_worker(const kit::WorkerOptions& options, const kit::App& app) {
  kit::RpcClient client(options.endpoint, options.rpc_timeout);
  while (const auto task = insist(client, Ask{})) {
    if (task->index < 0) {
      std::this_thread::sleep_for(50ms);
      continue;
    }
    Report report{task->index, task->attempt, std::nullopt};
    try {
      (task->index < task->maps ? run_map : run_reduce)(app, *task);
    } catch (...) {
      report.error = kit::current_error().substr(0, 1000);
    }
    insist(client, report);
    if (report.error) std::this_thread::sleep_for(500ms);
  }
}

}  // namespace mr
