// The worker process: its two kinds of task, and the loop that fetches them.
#include "worker.h"

#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "kit/atomic_file.h"
#include "kit/groups.h"
#include "kit/ihash.h"
#include "kit/job.h"
#include "kit/map_file.h"
#include "kit/output_folder.h"
#include "kit/record_file.h"
#include "kit/rpc.h"

namespace mr {
namespace {

constexpr std::chrono::milliseconds idle_pause(50);

// The file that carries pairs from one map task to one reduce task.
std::string part_name(int map, int reduce) {
  return "part-" + std::to_string(map) + "-" + std::to_string(reduce);
}

// Sends `request` again after each timeout (rule 10). Returns the reply, or nothing if the
// coordinator is gone. Throws if the coordinator refuses the request.
template <class Request>
std::optional<typename Request::Reply> call_until_answered(kit::RpcClient& coordinator,
                                                           const Request& request) {
  while (true) {
    const auto result = coordinator.call(request);
    if (result.status == kit::RpcStatus::ok) return result.reply;
    if (result.status == kit::RpcStatus::gone) return std::nullopt;
    if (result.status == kit::RpcStatus::error) throw std::runtime_error(result.error);
  }
}

}  // namespace

// Runs the app's map on task.file, and splits the pairs into one file for each reduce task
// (rule 2). Empty files are written too, so a missing one always means trouble. Each file appears
// whole, so two workers can run the same task at once (rule 9).
void run_map_task(const kit::App& app, const Task& task) {
  std::vector<kit::RecordWriter> parts;
  parts.reserve(task.reducers);
  for (int r = 0; r < task.reducers; ++r) parts.emplace_back(part_name(task.id, r));
  kit::map_file(app, task.file, [&](std::string_view key, std::string_view value) {
    parts[kit::ihash(key) % task.reducers].write(key, value);
  });
  for (kit::RecordWriter& part : parts) part.commit();
}

// Gathers this task's pairs from every map task, reduces each key, and writes mr-out-X atomically
// (rules 3 and 8). Throws if an intermediate file is missing or damaged (rule 11).
void run_reduce_task(const kit::App& app, const Task& task) {
  kit::Groups groups(app);
  for (int m = 0; m < task.maps; ++m) {
    kit::RecordReader part(part_name(m, task.id));
    while (const auto record = part.next()) groups(record->key, record->value);
  }

  kit::AtomicFile output(kit::output_name(task.id));
  groups.emit_reduced(
      [&](std::string_view key, std::string_view value) { output.write({key, " ", value, "\n"}); });
  output.commit();
}

// Asks for a task, runs it and reports it, until the coordinator is gone (rules 6 and 12).
// A task that throws ends the worker, and the coordinator gives it out again after the timeout.
void run_worker(const kit::WorkerOptions& options, const kit::App& app) {
  kit::RpcClient coordinator(options.endpoint, options.rpc_timeout);

  while (const std::optional<Offer> offer = call_until_answered(coordinator, Ask{})) {
    if (!offer->task) {
      std::this_thread::sleep_for(idle_pause);
      continue;
    }
    const Task& task = *offer->task;
    if (task.kind == Task::Kind::map) {
      run_map_task(app, task);
    } else {
      run_reduce_task(app, task);
    }
    if (!call_until_answered(coordinator, Finished{task})) return;
  }
}

}  // namespace mr
