// A right solution, slow and plain: it sleeps a whole second when told to wait, keeps intermediate
// data as quoted text, uses no combiner, and lingers before it exits.
#include "kit/job.h"

#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <map>
#include <sstream>
#include <thread>

#include "kit/ihash.h"
#include "kit/rpc.h"

namespace mr {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct Assignment {
  std::string what;  // "map", "reduce", "wait" or "exit".
  int number = 0;
  std::string file = {};
  int maps = 0;
  int reducers = 0;
  MSGPACK_DEFINE_MAP(what, number, file, maps, reducers);
};

struct GetTask {
  static constexpr std::string_view method = "GetTask";
  using Reply = Assignment;
};

struct Finished {
  static constexpr std::string_view method = "Finished";
  using Reply = kit::NoReply;
  std::string what;
  int number = 0;
  MSGPACK_DEFINE_MAP(what, number);
};

std::string load(const std::string& name) {
  const std::ifstream file(name, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + name);
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

void save(const std::string& name, const std::string& contents) {
  const std::string temporary = "tmp-" + std::to_string(getpid());
  std::ofstream file(temporary, std::ios::binary);
  file << contents;
  file.close();
  if (!file) throw std::runtime_error("cannot write " + name);
  std::filesystem::rename(temporary, name);
}

std::string between(int map, int reduce) {
  return "mr-" + std::to_string(map) + "-" + std::to_string(reduce);
}

void do_map(const kit::App& app, const Assignment& task) {
  std::vector<std::ostringstream> texts(task.reducers);
  app.map(task.file, load(task.file), [&](std::string_view key, std::string_view value) {
    texts[kit::ihash(key) % task.reducers] << "{ " << std::quoted(key) << " : "
                                           << std::quoted(value) << " }\n";
  });
  for (int at = 0; at < task.reducers; ++at) save(between(task.number, at), texts[at].str());
}

void do_reduce(const kit::App& app, const Assignment& task) {
  std::map<std::string, std::vector<std::string>> groups;
  for (int map = 0; map < task.maps; ++map) {
    std::istringstream text(load(between(map, task.number)));
    std::string key;
    std::string value;
    for (char mark = 0; text >> mark >> std::quoted(key) >> mark >> std::quoted(value) >> mark;) {
      groups[key].push_back(value);
    }
  }
  std::ostringstream output;
  for (const auto& [key, all] : groups) {
    kit::ValuesOf values(all);
    output << key << ' ' << app.reduce(key, values) << '\n';
  }
  save("mr-out-" + std::to_string(task.number), output.str());
}

}  // namespace

void run_coordinator(const kit::CoordinatorOptions& options) {
  struct State {
    bool done = false;
    Clock::time_point due = Clock::time_point::min();
  };
  const int maps = static_cast<int>(options.files.size());
  std::map<std::string, std::vector<State>> tasks{{"map", std::vector<State>(maps)},
                                                  {"reduce", std::vector<State>(options.reducers)}};
  const auto phase = [&]() -> std::string {
    for (const auto& [what, states] : tasks) {
      for (const State& state : states) {
        if (!state.done) return what;
      }
    }
    return "exit";
  };

  kit::RpcServer server(options.endpoint);
  server.handle<GetTask>([&](const GetTask& /*request*/) {
    const std::string what = phase();
    if (what == "exit") return Assignment{what};
    for (int number = 0; number < std::ssize(tasks[what]); ++number) {
      State& state = tasks[what][number];
      if (state.done || Clock::now() < state.due) continue;
      state.due = Clock::now() + options.task_timeout;
      return Assignment{what, number, what == "map" ? options.files[number] : "", maps,
                        options.reducers};
    }
    return Assignment{"wait"};
  });
  server.handle<Finished>([&](const Finished& report) {
    tasks.at(report.what).at(report.number).done = true;
    return kit::NoReply{};
  });
  while (phase() != "exit") server.serve_one(1s);
  for (const auto end = Clock::now() + 2s; Clock::now() < end;) server.serve_one(1s);
}

void run_worker(const kit::WorkerOptions& options, const kit::App& app) {
  kit::RpcClient client(options.endpoint, options.rpc_timeout);
  while (true) {
    const auto [status, task, error] = client.call(GetTask{});
    if (status == kit::RpcStatus::gone || task.what == "exit") return;
    if (task.what != "map" && task.what != "reduce") {
      std::this_thread::sleep_for(1s);
      continue;
    }
    (task.what == "map" ? do_map : do_reduce)(app, task);
    while (client.call(Finished{task.what, task.number}).status == kit::RpcStatus::timeout) {
      std::this_thread::sleep_for(1s);
    }
  }
}

}  // namespace mr
