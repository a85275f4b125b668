// A hand-written ROUTER server that keeps an idle worker's request until there is a task. A request
// says how long its caller will wait, and is answered with "nothing" well before that, so no task
// goes to a caller who has stopped listening. A task that throws is left to time out.
#include <algorithm>
#include <deque>
#include <filesystem>
#include <iostream>
#include <thread>
#include <zmq_addon.hpp>

#include "kit/atomic_file.h"
#include "kit/error.h"
#include "kit/groups.h"
#include "kit/ihash.h"
#include "kit/job.h"
#include "kit/map_file.h"
#include "kit/output_folder.h"
#include "kit/record_file.h"
#include "kit/rpc.h"
#include "kit/rpc/endpoint.h"
#include "kit/rpc/key.h"
#include "kit/rpc/sockets.h"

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
  int keep_ms = 0;
  MSGPACK_DEFINE_MAP(keep_ms);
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

using Frames = std::vector<zmq::message_t>;

// Sends a reply along the frames that came before its request. Returns false if the caller is gone.
bool answer(zmq::socket_t& socket, Frames& route, std::string_view label, std::string_view body) {
  route.emplace_back(kit::seal(label, body));
  try {
    for (zmq::message_t& frame : route) {
      auto flags = zmq::send_flags::dontwait;
      if (&frame != &route.back()) flags = flags | zmq::send_flags::sndmore;
      if (!kit::sockets::despite_signals([&] { return socket.send(frame, flags); })) return false;
    }
  } catch (const zmq::error_t& error) {
    if (error.num() == EHOSTUNREACH) return false;
    throw;
  }
  return true;
}

struct Kept {
  Frames route;
  Clock::time_point since;
  milliseconds keep;
};

void take_request(zmq::socket_t& socket, Schedule& schedule, std::deque<Kept>& kept) {
  Frames frames;
  kit::sockets::despite_signals([&] {
    return zmq::recv_multipart(socket, std::back_inserter(frames), zmq::recv_flags::dontwait);
  });
  if (frames.size() < 2) return;
  const std::string bytes = frames.back().to_string();
  frames.pop_back();
  try {
    const kit::Envelope request(bytes);
    if (request.label() == Ask::method) {
      const milliseconds keep(kit::decode<Ask>(request.body()).keep_ms);
      kept.push_back({std::move(frames), Clock::now(), keep});
      return;
    }
    if (request.label() != Report::method) kit::fail("no method {}", request.label());
    schedule.finish(kit::decode<Report>(request.body()).index);
  } catch (const std::exception&) {
    answer(socket, frames, "error", kit::encode(kit::current_error()));
    return;
  }
  answer(socket, frames, "ok", kit::encode(kit::NoReply{}));
}

void answer_kept(zmq::socket_t& socket, Schedule& schedule, std::deque<Kept>& kept) {
  for (; !kept.empty(); kept.pop_front()) {
    Kept& ask = kept.front();
    const Task task = schedule.next();
    if (task.index < 0 && Clock::now() - ask.since < ask.keep) return;
    const bool sent = answer(socket, ask.route, "ok", kit::encode(task));
    if (sent && task.index >= 0) schedule.start(task.index, Clock::now());
  }
}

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

void run_coordinator(const kit::CoordinatorOptions& options) {
  const kit::Endpoint endpoint(options.endpoint);
  std::optional<kit::SocketClaim> claim;
  if (endpoint.file) claim.emplace(*endpoint.file);
  zmq::context_t context;
  std::optional<kit::Doorkeeper> doorkeeper;
  zmq::socket_t socket(context, zmq::socket_type::router);
  socket.set(zmq::sockopt::linger, 200);
  socket.set(zmq::sockopt::router_mandatory, true);
  if (endpoint.key_file) {
    const kit::Key key(*endpoint.key_file);
    doorkeeper.emplace(context, key);
    key.secure_server(socket);
  }
  socket.bind(endpoint.address);
  if (endpoint.file) std::filesystem::permissions(*endpoint.file, std::filesystem::perms(0600));

  Schedule schedule(options);
  std::deque<Kept> kept;
  while (!schedule.done()) {
    if (kit::sockets::wait({&socket}, Clock::now() + 20ms)) take_request(socket, schedule, kept);
    answer_kept(socket, schedule, kept);
  }
}

void run_worker(const kit::WorkerOptions& options, const kit::App& app) {
  kit::RpcClient client(options.endpoint, options.rpc_timeout);
  const Ask ask{static_cast<int>(std::min(options.rpc_timeout / 2, 1000ms).count())};
  while (const auto task = insist(client, ask)) {
    if (task->index < 0) {
      std::this_thread::sleep_for(10ms);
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
