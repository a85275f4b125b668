// The worker runs each task through std::async, and sends heartbeats while it waits for the future.
// A heartbeat buys no time (rule 5). It tells the worker that another has finished the task, so it
// need not commit, or that the coordinator is gone, so it can leave even if the app is stuck.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <iostream>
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
  MSGPACK_DEFINE_MAP(index, maps, reducers, file);
};

struct Ask {
  static constexpr std::string_view method = "Ask";
  using Reply = Task;
};

struct Report {
  static constexpr std::string_view method = "Report";
  using Reply = kit::NoReply;
  int index = 0;
  MSGPACK_DEFINE_MAP(index);
};

struct Pulse {
  bool finished = false;
  MSGPACK_DEFINE_MAP(finished);
};

struct Heartbeat {
  static constexpr std::string_view method = "Heartbeat";
  using Reply = Pulse;
  int index = 0;
  MSGPACK_DEFINE_MAP(index);
};

class Schedule {
 public:
  explicit Schedule(const kit::CoordinatorOptions& options)
      : options_(options), maps_(options.files.size()), slots_(maps_ + options.reducers) {}

  // The task that has waited longest, if any is due.
  Task next() const {
    const bool mapping = !finished_below(maps_);
    int best = -1;
    for (int index = 0; index < (mapping ? maps_ : std::ssize(slots_)); ++index) {
      const Slot& slot = slots_[index];
      if (slot.finished || (slot.given && !overdue(*slot.given))) continue;
      if (best < 0 || slot.given < slots_[best].given) best = index;
    }
    return {best, maps_, options_.reducers, mapping && best >= 0 ? options_.files[best] : ""};
  }
  void start(int index, Clock::time_point now) { slots_.at(index).given = now; }
  void finish(int index) { slots_.at(index).finished = true; }
  bool finished(int index) const { return slots_.at(index).finished; }
  bool done() const { return finished_below(slots_.size()); }

 private:
  struct Slot {
    bool finished = false;
    std::optional<Clock::time_point> given;
  };

  bool overdue(Clock::time_point given) const {  // In milliseconds, so no timeout overflows.
    return std::chrono::floor<milliseconds>(Clock::now() - given) >= options_.task_timeout;
  }
  bool finished_below(int end) const {
    return std::all_of(slots_.begin(), slots_.begin() + end, std::mem_fn(&Slot::finished));
  }

  const kit::CoordinatorOptions& options_;
  int maps_;
  std::vector<Slot> slots_;
};

using Flag = std::atomic<bool>;

std::string map_output(int map) { return "mr-map-" + std::to_string(map); }

void run_map(const kit::App& app, const Task& task, const Flag& needless) {
  kit::RecordWriter out(map_output(task.index), task.reducers);
  kit::map_file(app, task.file, [&](std::string_view key, std::string_view value) {
    out.write(key, value, kit::ihash(key) % task.reducers);
  });
  if (!needless) out.commit();
}

void run_reduce(const kit::App& app, const Task& task, const Flag& needless) {
  const int reducer = task.index - task.maps;
  kit::Groups groups(app);
  for (int map = 0; map < task.maps; ++map) {
    kit::RecordReader in(map_output(map), reducer);
    while (const auto record = in.next()) groups(record->key, record->value);
  }
  kit::AtomicFile out(kit::output_name(reducer));
  groups.emit_reduced([&](auto key, auto value) { out.write({key, " ", value, "\n"}); });
  if (!needless) out.commit();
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

// The app cannot be interrupted, and a future's destructor would wait for it.
[[noreturn]] void leave_now() {
  std::fflush(stdout);
  std::_Exit(0);
}

// Returns whether the task is now finished, by us or by another. Only this thread uses the client.
bool supervise(kit::RpcClient& client, const kit::App& app, const Task& task) {
  Flag needless = false;
  std::future<void> outcome = std::async(std::launch::async, [&] {
    (task.index < task.maps ? run_map : run_reduce)(app, task, needless);
  });
  while (outcome.wait_for(250ms) != std::future_status::ready) {
    const auto pulse = client.call(Heartbeat{task.index});
    if (pulse.status == kit::RpcStatus::gone) leave_now();
    if (pulse.status == kit::RpcStatus::ok && pulse.reply.finished) needless = true;
  }
  try {
    outcome.get();
    return true;
  } catch (...) {
    std::cerr << kit::current_error() << '\n';  // The task will time out, and be tried again.
    return false;
  }
}

}  // namespace

void run_coordinator(const kit::CoordinatorOptions& options) {
  Schedule schedule(options);
  kit::RpcServer server(options.endpoint);
  server.handle<Ask>([&](const Ask&) {
    const Task task = schedule.next();
    if (task.index >= 0) schedule.start(task.index, Clock::now());
    return task;
  });
  server.handle<Report>([&](const Report& report) {
    schedule.finish(report.index);
    return kit::NoReply{};
  });
  server.handle<Heartbeat>(
      [&](const Heartbeat& beat) { return Pulse{schedule.finished(beat.index)}; });
  while (!schedule.done()) server.serve_one(100ms);
}

void run_worker(const kit::WorkerOptions& options, const kit::App& app) {
  kit::RpcClient client(options.endpoint, options.rpc_timeout);
  while (const auto task = insist(client, Ask{})) {
    if (task->index < 0) {
      std::this_thread::sleep_for(50ms);
    } else if (supervise(client, app, *task)) {
      insist(client, Report{task->index});
    } else {
      std::this_thread::sleep_for(500ms);
    }
  }
}

}  // namespace mr
