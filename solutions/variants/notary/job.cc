// Only the coordinator commits. Each attempt writes a file of its own in a folder made for this
// job, and the first to be reported wins: reduces are told the winning maps' names, and a winning
// reduce's file is renamed to mr-out-X. There is one call, which reports and asks at once. Workers
// have random ids and number their calls, so a repeated call gets the same answer, and an idle
// worker backs off with jitter.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <random>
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

struct Order {
  int index = 0;  // Maps come first, then reduces.
  int maps = 0, reducers = 0;
  std::vector<std::string> inputs;
  std::string output;  // No other attempt has this name.
  MSGPACK_DEFINE_MAP(index, maps, reducers, inputs, output);
};

struct Receipt {
  int index = 0;
  std::string output;
  std::optional<std::string> error;
  MSGPACK_DEFINE_MAP(index, output, error);
};

struct Answer {
  std::optional<Order> order;
  MSGPACK_DEFINE_MAP(order);
};

struct Sync {
  static constexpr std::string_view method = "Sync";
  using Reply = Answer;
  std::uint64_t worker = 0, number = 0;
  std::optional<Receipt> receipt;
  MSGPACK_DEFINE_MAP(worker, number, receipt);
};

class Notary {
 public:
  explicit Notary(const kit::CoordinatorOptions& options)
      : options_(options), maps_(options.files.size()), slots_(maps_ + options.reducers) {
    if (mkdtemp(folder_.data()) == nullptr) kit::fail_to("create", folder_);
  }

  Answer sync(const Sync& call) {
    if (call.receipt) accept(*call.receipt);
    Session& session = sessions_[call.worker];
    if (call.number < session.number) return {};  // Nobody waits for this answer.
    if (call.number > session.number) session = {call.number, {next_order()}};
    return session.answer;
  }

  // Throws if a task has failed too often.
  bool done() const {
    if (error_) throw std::runtime_error(*error_);
    return won_ == std::ssize(slots_);
  }

 private:
  static constexpr int most_failures = 8;
  struct Slot {
    std::string winner;
    std::string latest;  // The output of the attempt that is running, if one is.
    Clock::time_point given = Clock::time_point::min();
    int failures = 0;
  };
  struct Session {
    std::uint64_t number = 0;
    Answer answer;
  };

  void accept(const Receipt& receipt) {
    Slot& slot = slots_.at(receipt.index);
    if (receipt.output == slot.winner) return;
    std::error_code code;
    if (!slot.winner.empty()) {
      std::filesystem::remove(receipt.output, code);
      return;
    }
    if (receipt.error) return note_failure(slot, receipt.output, *receipt.error);
    if (receipt.index >= maps_) {
      std::filesystem::rename(receipt.output, kit::output_name(receipt.index - maps_), code);
      if (code) return note_failure(slot, receipt.output, "cannot commit: " + code.message());
    }
    slot.winner = receipt.output;
    ++won_;
  }

  void note_failure(Slot& slot, const std::string& output, const std::string& error) {
    if (output != slot.latest) return;
    slot.latest.clear();
    if (++slot.failures == most_failures) error_ = error;
  }

  bool is_due(const Slot& slot) const {
    if (!slot.winner.empty()) return false;
    if (slot.latest.empty()) return true;
    return std::chrono::floor<milliseconds>(Clock::now() - slot.given) >= options_.task_timeout;
  }

  std::optional<Order> next_order() {
    const int end = won_ < maps_ ? maps_ : maps_ + options_.reducers;
    int best = -1;
    for (int index = 0; index < end; ++index) {
      if (!is_due(slots_[index])) continue;
      if (best < 0 || slots_[index].given < slots_[best].given) best = index;
    }
    if (best < 0) return std::nullopt;
    Slot& slot = slots_[best];
    slot.given = Clock::now();
    slot.latest = fmt::format("{}/task-{}-attempt-{}", folder_, best, ++attempts_);
    Order order{best, maps_, options_.reducers, {}, slot.latest};
    if (best < maps_) {
      order.inputs = {options_.files[best]};
    } else {
      for (int map = 0; map < maps_; ++map) order.inputs.push_back(slots_[map].winner);
    }
    return order;
  }

  const kit::CoordinatorOptions& options_;
  int maps_;
  std::vector<Slot> slots_;
  std::string folder_ = "mr-job-XXXXXX";
  std::map<std::uint64_t, Session> sessions_;
  int won_ = 0;
  std::uint64_t attempts_ = 0;
  std::optional<std::string> error_;
};

void run_map(const kit::App& app, const Order& order) {
  kit::RecordWriter out(order.output, order.reducers);
  kit::map_file(app, order.inputs.at(0), [&](std::string_view key, std::string_view value) {
    out.write(key, value, kit::ihash(key) % order.reducers);
  });
  out.commit();
}

void run_reduce(const kit::App& app, const Order& order) {
  kit::Groups groups(app);
  for (const std::string& input : order.inputs) {
    kit::RecordReader in(input, order.index - order.maps);
    while (const auto record = in.next()) groups(record->key, record->value);
  }
  kit::AtomicFile out(order.output);
  groups.emit_reduced([&](auto key, auto value) { out.write({key, " ", value, "\n"}); });
  out.commit();
}

Receipt carry_out(const kit::App& app, const Order& order) {
  try {
    (order.index < order.maps ? run_map : run_reduce)(app, order);
    return {order.index, order.output, std::nullopt};
  } catch (...) {
    std::this_thread::sleep_for(500ms);  // The cause may pass.
    return {order.index, order.output, kit::current_error().substr(0, 1000)};
  }
}

}  // namespace

void run_coordinator(const kit::CoordinatorOptions& options) {
  Notary notary(options);
  kit::RpcServer server(options.endpoint);
  server.handle<Sync>([&](const Sync& call) { return notary.sync(call); });
  while (!notary.done()) server.serve_one(100ms);
}

void run_worker(const kit::WorkerOptions& options, const kit::App& app) {
  kit::RpcClient client(options.endpoint, options.rpc_timeout);
  std::random_device random;
  Sync call;
  call.worker = std::uniform_int_distribution<std::uint64_t>()(random);
  int misses = 0;
  while (true) {
    ++call.number;
    const auto result = client.call(call);
    if (result.status == kit::RpcStatus::gone) return;
    if (result.status == kit::RpcStatus::ok) call.receipt.reset();
    if (result.status == kit::RpcStatus::ok && result.reply.order) {
      call.receipt = carry_out(app, *result.reply.order);
      misses = 0;
      continue;
    }
    const int longest = 10 << misses;
    misses = std::min(misses + 1, 5);
    std::this_thread::sleep_for(milliseconds(longest / 2 + random() % (longest / 2)));
  }
}

}  // namespace mr
