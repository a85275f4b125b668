// A second right answer to docs/challenges.md, which differs from the model answer wherever it can.
//
// One call both reports and asks. Backups start as soon as a worker is idle, as in the paper. The
// progress is a snapshot, and not a log. A map task writes one file, a fetch returns pairs, and
// only the map that could not be fetched is run again.
#include <algorithm>
#include <chrono>
#include <filesystem>
#include <map>
#include <optional>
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

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// The maps have the first numbers, and the reduces have the rest.
struct Work {
  int number = -1;  // None.
  std::string file = {};
  int reducers = 0;
  std::vector<std::string> places = {};  // One for each map.
};

struct Next {
  static constexpr std::string_view method = "Next";
  using Reply = Work;
  int finished = -1;
  int unreachable = -1;  // A map, and then `abandoned` is the reduce that needed it.
  int abandoned = -1;
  std::string place = {};
};

struct Pairs {
  std::vector<std::pair<std::string, std::string>> all;
};

struct Get {
  static constexpr std::string_view method = "Get";
  using Reply = Pairs;
  int map = 0;
  int partition = 0;
};

namespace {

class Table {
 public:
  explicit Table(const kit::CoordinatorOptions& options)
      : options_(options),
        maps_(static_cast<int>(options.files.size())),
        starts_(maps_ + options.reducers) {
    if (!options.resume || !std::filesystem::exists("snapshot")) return;
    kit::RecordReader saved("snapshot");
    while (const auto one = saved.next()) done_[std::stoi(std::string(one->key))] = one->value;
  }

  bool over() const { return all_done(maps_, maps_ + options_.reducers); }

  void hear(const Next& next) {
    if (next.unreachable >= 0) {
      starts_.at(next.abandoned).clear();
      const auto map = done_.find(next.unreachable);
      if (map != done_.end() && map->second == next.place) done_.erase(map);
    }
    if (next.finished < 0 || !done_.emplace(next.finished, next.place).second) return;
    starts_.at(next.finished).clear();
    if (!options_.resume) return;
    kit::RecordWriter snapshot("snapshot");
    for (const auto& [number, place] : done_) snapshot.write(std::to_string(number), place);
    snapshot.commit();
  }

  // Takes the task with the fewest attempts under way, and of those the oldest.
  std::optional<Work> choose() {
    int best = -1;
    const auto rank = [&](int n) { return std::pair(starts_[n].size(), starts_[n]); };
    const int end = all_done(0, maps_) ? maps_ + options_.reducers : maps_;
    for (int n = 0; n < end; ++n) {
      std::erase_if(starts_[n],
                    [&](auto at) { return Clock::now() - at >= options_.task_timeout; });
      if (!done_.contains(n) && (best < 0 || rank(n) < rank(best))) best = n;
    }
    if (best < 0 || starts_[best].size() > (options_.backup_tasks ? 1 : 0)) return std::nullopt;
    starts_[best].push_back(Clock::now());
    Work work{best, best < maps_ ? options_.files[best] : "", options_.reducers};
    for (int map = 0; map < maps_; ++map) work.places.push_back(best < maps_ ? "" : done_.at(map));
    return work;
  }

 private:
  bool all_done(int begin, int end) const {
    return std::distance(done_.lower_bound(begin), done_.lower_bound(end)) == end - begin;
  }

  const kit::CoordinatorOptions& options_;
  int maps_;
  std::vector<std::vector<Clock::time_point>> starts_;
  std::map<int, std::string> done_;
};

std::filesystem::path map_output(const kit::WorkerOptions& options, int map) {
  return std::filesystem::path(options.local_folder) / fmt::format("map-{}", map);
}

Pairs load(const kit::WorkerOptions& options, const Get& get) {
  Pairs pairs;
  kit::RecordReader reader(map_output(options, get.map), get.partition);
  while (const auto one = reader.next()) pairs.all.emplace_back(one->key, one->value);
  return pairs;
}

std::optional<Pairs> fetch(const kit::WorkerOptions& options, const std::string& place,
                           const Get& get) {
  if (place.empty()) return load(options, get);
  kit::RpcClient peer(place, 500ms, kit::Expect::already_started);
  auto result = peer.call(get);
  if (result.status == kit::RpcStatus::timeout) result = peer.call(get);
  return result.status == kit::RpcStatus::ok ? std::optional(result.reply) : std::nullopt;
}

Next perform(const kit::WorkerOptions& options, const kit::App& app, const Work& work) {
  kit::Groups groups(app);
  const int maps = static_cast<int>(work.places.size());
  if (work.number < maps) {
    kit::map_file(app, work.file, groups);
    kit::RecordWriter out(map_output(options, work.number), work.reducers);
    groups.emit_combined([&](std::string_view key, std::string_view value) {
      out.write(key, value, kit::ihash(key) % work.reducers);
    });
    out.commit();
    return {.finished = work.number, .place = options.listen};
  }
  for (int map = 0; map < maps; ++map) {
    const auto pairs = fetch(options, work.places[map], {map, work.number - maps});
    if (!pairs) return {.unreachable = map, .abandoned = work.number, .place = work.places[map]};
    for (const auto& [key, value] : pairs->all) groups(key, value);
  }
  kit::AtomicFile out(kit::output_name(work.number - maps));
  groups.emit_reduced(
      [&](std::string_view key, std::string_view value) { out.write({key, " ", value, "\n"}); });
  out.commit();
  return {.finished = work.number};
}

}  // namespace

void run_coordinator(const kit::CoordinatorOptions& options) {
  Table table(options);
  kit::RpcServer server(options.endpoint, kit::Replies::may_wait);
  std::multimap<Clock::time_point, kit::Respond<Work>> kept;
  server.handle_later<Next>([&](const Next& next, const kit::Respond<Work>& respond) {
    table.hear(next);
    kept.emplace(Clock::now() + (options.efficient ? 1200ms : 0ms), respond);
  });
  while (!table.over()) {
    server.serve_one(25ms);
    while (!kept.empty()) {
      const auto work = table.choose();
      if (!work && kept.begin()->first > Clock::now()) break;
      kept.extract(kept.begin()).mapped()(work.value_or(Work{}));
    }
  }
}

void run_worker(const kit::WorkerOptions& options, const kit::App& app) {
  std::jthread serving([&](const std::stop_token& stop) {
    if (options.listen.empty()) return;
    kit::RpcServer server(options.listen);
    server.handle<Get>([&](const Get& get) { return load(options, get); });
    while (!stop.stop_requested()) server.serve_one(250ms);
  });
  kit::RpcClient coordinator(options.endpoint, options.rpc_timeout);
  for (Next next;;) {
    const auto result = coordinator.call(next);
    if (result.status == kit::RpcStatus::gone) return;
    if (result.status == kit::RpcStatus::error) kit::fail("{}", result.error);
    if (result.status == kit::RpcStatus::timeout) continue;
    const bool idle = result.reply.number < 0;
    next = idle ? Next{} : perform(options, app, result.reply);
    if (idle && !options.efficient) std::this_thread::sleep_for(200ms);
  }
}

}  // namespace mr
