// A right solution with one RPC, which reports the last task and asks for the next. Tasks are
// numbered through both phases and handed out from the highest, and pairs go straight to their
// files.
#include "kit/job.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <thread>
#include <unordered_map>

#include "kit/ihash.h"
#include "kit/record_file.h"
#include "kit/rpc.h"

namespace mr {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int no_task = -1;

struct Work {
  int task = no_task;  // Maps come first, then reduces.
  bool over = false;
  std::vector<std::string> files = {};
  int reducers = 0;
  MSGPACK_DEFINE_MAP(task, over, files, reducers);
};

struct Next {
  static constexpr std::string_view method = "Next";
  using Reply = Work;
  int finished = no_task;
  MSGPACK_DEFINE_MAP(finished);
};

std::string part(int map, int reduce) {
  return std::to_string(reduce) + ".from." + std::to_string(map);
}

void perform(const kit::App& app, const Work& work) {
  const int maps = static_cast<int>(work.files.size());
  if (work.task < maps) {
    std::map<int, kit::RecordWriter> writers;
    for (int at = 0; at < work.reducers; ++at) writers.emplace(at, part(work.task, at));
    const std::string& file = work.files[work.task];
    app.map(file, kit::read_file(file), [&](std::string_view key, std::string_view value) {
      writers.at(kit::ihash(key) % work.reducers).write(key, value);
    });
    for (auto& [at, writer] : writers) writer.commit();
    return;
  }
  kit::AtomicFile output("mr-out-" + std::to_string(work.task - maps));
  std::unordered_map<std::string, std::vector<std::string>> unsorted;
  for (int map = maps - 1; map >= 0; --map) {
    for (kit::RecordReader reader(part(map, work.task - maps)); const auto pair = reader.next();) {
      unsorted[std::string(pair->key)].emplace_back(pair->value);
    }
  }
  for (const auto& group : unsorted) {
    kit::ValuesOf values(group.second);
    output.write({group.first, " ", app.reduce(group.first, values), "\n"});
  }
  output.commit();
}

}  // namespace

void run_coordinator(const kit::CoordinatorOptions& options) {
  const int maps = static_cast<int>(options.files.size());
  std::map<int, Clock::time_point>
      open;  // Each unfinished task, and when it may next be given out.
  for (int task = 0; task < maps + options.reducers; ++task) open[task] = Clock::now();

  kit::RpcServer server(options.endpoint);
  server.handle<Next>([&](const Next& next) {
    open.erase(next.finished);
    if (open.empty()) return Work{.over = true};
    const bool mapping = open.begin()->first < maps;
    const auto ready = std::find_if(open.rbegin(), open.rend(), [&](const auto& entry) {
      return (entry.first < maps) == mapping && entry.second <= Clock::now();
    });
    if (ready == open.rend()) return Work{};
    ready->second = Clock::now() + options.task_timeout;
    return Work{ready->first, false, options.files, options.reducers};
  });
  while (!open.empty()) server.serve_one(1h);
}

void run_worker(const kit::WorkerOptions& options, const kit::App& app) {
  kit::RpcClient client(options.endpoint, options.rpc_timeout);
  for (Next next;;) {
    const auto answer = client.call(next);
    if (answer.status == kit::RpcStatus::gone || answer.reply.over) return;
    if (answer.status != kit::RpcStatus::ok) continue;
    next.finished = answer.reply.task;
    if (next.finished == no_task) {
      std::this_thread::sleep_for(2500us);  // Close to the limit of rule 12.
    } else {
      perform(app, answer.reply);
    }
  }
}

}  // namespace mr
