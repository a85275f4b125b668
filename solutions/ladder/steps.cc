// The least code that passes each of checkpoints 7 to 12. It shows that no checkpoint needs the
// work of a later one. ladder_test.py adds the Scheduler of variants/frozen-base to it.
#include <thread>

#include "checkpoint.h"
#include "kit/atomic_file.h"
#include "kit/error.h"
#include "kit/groups.h"
#include "kit/ihash.h"
#include "kit/job.h"
#include "kit/map_file.h"
#include "kit/output_folder.h"
#include "kit/record_file.h"
#include "scheduler.h"

namespace mr {
namespace {

using namespace std::chrono_literals;

struct Offer {
  std::optional<Task> task;
};

struct GiveMeWork {
  static constexpr std::string_view method = "GiveMeWork";
  using Reply = Offer;
};

struct Finished {
  static constexpr std::string_view method = "Finished";
  using Reply = kit::NoReply;
  Task task;
};

void map_to_parts(const kit::App& app, const Task& task) {
  kit::RecordWriter parts("part-" + std::to_string(task.id), task.reducers);
  kit::map_file(app, task.file, [&](std::string_view key, std::string_view value) {
    parts.write(key, value, kit::ihash(key) % task.reducers);
  });
  parts.commit();
}

void reduce_parts(const kit::App& app, const Task& task) {
  kit::Groups by_key(app);
  for (int map = 0; map < task.maps; ++map) {
    kit::RecordReader part("part-" + std::to_string(map), task.id);
    while (const auto pair = part.next()) by_key(pair->key, pair->value);
  }
  kit::AtomicFile out(kit::output_name(task.id));
  by_key.emit_reduced([&](auto key, auto result) { out.write({key, " ", result, "\n"}); });
  out.commit();
}

// Returns nothing if the coordinator is gone.
template <class Request>
std::optional<typename Request::Reply> send(kit::RpcClient& client, const Request& request) {
  while (true) {
    const auto result = client.call(request);
    if (result.status == kit::RpcStatus::ok) return result.reply;
    if (checkpoint >= 10 && result.status == kit::RpcStatus::gone) return std::nullopt;
    if (checkpoint >= 12 && result.status == kit::RpcStatus::timeout) continue;
    kit::fail("the call failed {}", result.error);
  }
}

}  // namespace

void run_coordinator(const kit::CoordinatorOptions& options) {
  Scheduler tasks(options.files, options.reducers, options.task_timeout);
  kit::RpcServer server(options.endpoint);
  server.handle<GiveMeWork>([&](const GiveMeWork& /*request*/) {
    return Offer{tasks.assign(checkpoint >= 11 ? std::chrono::steady_clock::now() : TimePoint())};
  });
  server.handle<Finished>([&](const Finished& finished) {
    tasks.report(finished.task);
    return kit::NoReply{};
  });
  while (checkpoint < 10 || !tasks.done()) server.serve_one(100ms);
}

void run_worker(const kit::WorkerOptions& options, const kit::App& app) {
  kit::RpcClient client(options.endpoint, options.rpc_timeout);
  while (const auto offer = send(client, GiveMeWork{})) {
    if (checkpoint >= 9 && !offer->task) {
      std::this_thread::sleep_for(100ms);
      continue;
    }
    const Task task = offer->task.value();
    (task.kind == Task::Kind::map ? map_to_parts : reduce_parts)(app, task);
    if (checkpoint < 8 || !send(client, Finished{task})) return;
  }
}

}  // namespace mr
