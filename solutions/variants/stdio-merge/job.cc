// Files through C stdio. A map writes one sorted run for each reduce, which merges its runs, a few
// at a time. Every file starts as a draft from mkstemp, every write is checked, and a run ends with
// a mark, so that one cut short is noticed. A task that throws is left to time out.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <list>
#include <map>
#include <random>
#include <thread>

#include "kit/error.h"
#include "kit/ihash.h"
#include "kit/job.h"
#include "kit/map_file.h"
#include "kit/output_folder.h"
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

using File = std::unique_ptr<std::FILE, decltype([](std::FILE* file) { std::fclose(file); })>;
constexpr std::uint32_t end_mark = 0xffffffff;  // In the place of a key's size.
constexpr std::size_t fan_in = 16;

class Draft {
 public:
  explicit Draft(const std::string& target) : target_(target) {
    name_ = fmt::format(".draft-{:x}-XXXXXX", std::random_device{}());
    const int fd = mkstemp(name_.data());
    if (fd < 0) kit::fail_to("create", name_);
    fchmod(fd, 0644);
    file_.reset(fdopen(fd, "wb"));
    if (!file_) {
      ::close(fd);
      std::remove(name_.c_str());
      kit::fail_to("open", name_);
    }
  }
  ~Draft() {
    if (!name_.empty()) std::remove(name_.c_str());
  }

  const std::string& name() const { return name_; }
  void put(std::string_view bytes) {
    if (bytes.empty()) return;
    if (std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) != 1) kit::fail_to("write", name_);
  }
  void put_size(std::uint32_t size) { put({reinterpret_cast<const char*>(&size), sizeof size}); }
  void put_record(std::string_view key, std::string_view value) {
    for (const std::string_view field : {key, value}) {
      if (field.size() >= end_mark) kit::fail("a key or value is too long");
      put_size(field.size());
      put(field);
    }
  }
  void close() {
    const bool failed = std::ferror(file_.get()) != 0;
    if (std::fclose(file_.release()) != 0 || failed) kit::fail_to("write", name_);
  }
  void commit() {
    close();
    if (std::rename(name_.c_str(), target_.c_str()) != 0) kit::fail_to("rename", name_);
    name_.clear();
  }

 private:
  std::string target_, name_;
  File file_;
};

struct Run {
  explicit Run(const std::string& path) : name(path), file(std::fopen(path.c_str(), "rb")) {
    if (!file) kit::fail_to("open", name);
    advance();
  }
  void advance() { ended = !get(key) || !get(value); }
  bool get(std::string& field) {
    std::uint32_t size = 0;
    if (std::fread(&size, sizeof size, 1, file.get()) != 1) kit::fail("{} is cut short", name);
    if (size == end_mark) return false;
    field.resize(size);
    if (std::fread(field.data(), 1, size, file.get()) != size) kit::fail("{} is cut short", name);
    return true;
  }

  std::string name, key, value;
  File file;
  bool ended = false;
};

// Calls use(key, values) once for each key of these runs, in order.
void merge_runs(const std::vector<std::string>& names, auto use) {
  std::list<Run> runs(names.begin(), names.end());
  while (true) {
    runs.remove_if(std::mem_fn(&Run::ended));
    if (runs.empty()) return;
    const std::string key = std::ranges::min_element(runs, {}, &Run::key)->key;
    std::vector<std::string> values;
    for (Run& run : runs) {
      for (; !run.ended && run.key == key; run.advance()) values.push_back(run.value);
    }
    use(key, values);
  }
}

std::string run_name(int map, int reducer) { return fmt::format("mr-run-{}-{}", map, reducer); }

void run_map(const kit::App& app, const Task& task) {
  std::vector<std::map<std::string, std::vector<std::string>>> parts(task.reducers);
  kit::map_file(app, task.file, [&](std::string_view key, std::string_view value) {
    parts[kit::ihash(key) % task.reducers][std::string(key)].emplace_back(value);
  });
  for (int reducer = 0; reducer < task.reducers; ++reducer) {
    Draft out(run_name(task.index, reducer));
    for (const auto& [key, values] : parts[reducer]) {
      for (const std::string& value : values) out.put_record(key, value);
    }
    out.put_size(end_mark);
    out.commit();
  }
}

void run_reduce(const kit::App& app, const Task& task) {
  const int reducer = task.index - task.maps;
  std::vector<std::string> names;
  names.reserve(task.maps);
  for (int map = 0; map < task.maps; ++map) names.push_back(run_name(map, reducer));
  std::list<Draft> passes;  // Never committed: they go when the task ends.
  while (names.size() > fan_in) {
    Draft& pass = passes.emplace_back(fmt::format("mr-pass-{}", reducer));
    merge_runs({names.begin(), names.begin() + fan_in}, [&](const auto& key, const auto& values) {
      for (const std::string& value : values) pass.put_record(key, value);
    });
    pass.put_size(end_mark);
    pass.close();
    names.erase(names.begin(), names.begin() + fan_in);
    names.push_back(pass.name());
  }
  Draft out(kit::output_name(reducer));
  merge_runs(names, [&](const std::string& key, const std::vector<std::string>& strings) {
    kit::ValuesOf values(strings);
    out.put(key + " " + app.reduce(key, values) + "\n");
  });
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
  while (!schedule.done()) server.serve_one(100ms);
}

void run_worker(const kit::WorkerOptions& options, const kit::App& app) {
  kit::RpcClient client(options.endpoint, options.rpc_timeout);
  while (const auto task = insist(client, Ask{})) {
    if (task->index < 0) {
      std::this_thread::sleep_for(50ms);
      continue;
    }
    try {
      (task->index < task->maps ? run_map : run_reduce)(app, *task);
    } catch (...) {
      std::cerr << kit::current_error() << '\n';
      std::this_thread::sleep_for(500ms);
      continue;
    }
    insist(client, Report{task->index});
  }
}

}  // namespace mr
