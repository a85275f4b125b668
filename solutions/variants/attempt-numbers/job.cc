// A right solution that believes only a task's latest attempt. Each attempt at a map writes in
// place, with no rename, in a folder of its own; a reduce is told which folders count.
#include "kit/job.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "kit/atomic_file.h"
#include "kit/error.h"
#include "kit/groups.h"
#include "kit/ihash.h"
#include "kit/map_file.h"
#include "kit/rpc.h"

namespace mr {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Pairs = std::vector<std::pair<std::string, std::string>>;

struct Lease {
  int attempt = 0;  // Unique in the job. 0 means that there is nothing to do.
  int reduce = -1;
  std::string input = {};
  int partitions = 0;
  std::vector<int> good_attempts = {};
  MSGPACK_DEFINE_MAP(attempt, reduce, input, partitions, good_attempts);
};

struct Acquire {
  static constexpr std::string_view method = "Acquire";
  using Reply = Lease;
};

struct Release {
  static constexpr std::string_view method = "Release";
  using Reply = kit::NoReply;
  int attempt = 0;
  MSGPACK_DEFINE_MAP(attempt);
};

std::filesystem::path folder_of(int attempt) { return fmt::format("attempts/{}", attempt); }

void map(const kit::App& app, const Lease& lease) {
  std::vector<Pairs> partitions(lease.partitions);
  kit::map_file(app, lease.input, [&](std::string_view key, std::string_view value) {
    partitions[kit::ihash(key) % lease.partitions].emplace_back(key, value);
  });
  std::filesystem::create_directories(folder_of(lease.attempt));
  for (int at = 0; at < lease.partitions; ++at) {
    std::ofstream file(folder_of(lease.attempt) / std::to_string(at));
    msgpack::pack(file, partitions[at]);
    if (!file.flush()) kit::fail_to("write in", folder_of(lease.attempt).native());
  }
}

void reduce(const kit::App& app, const Lease& lease) {
  kit::Groups groups(app);
  for (const int attempt : lease.good_attempts) {
    const std::string bytes = kit::read_file(folder_of(attempt) / std::to_string(lease.reduce));
    for (const auto& [key, value] : msgpack::unpack(bytes.data(), bytes.size())->as<Pairs>()) {
      groups(key, value);
    }
  }
  kit::AtomicFile output(fmt::format("mr-out-{}", lease.reduce));
  groups.emit_reduced(
      [&](auto key, auto value) { output.write(fmt::format("{} {}\n", key, value)); });
  output.commit();
}

}  // namespace

void run_coordinator(const kit::CoordinatorOptions& options) {
  struct Slot {
    Lease lease;
    Clock::time_point expiry = {};
  };
  std::vector<Slot> slots;  // The unfinished tasks of this phase.
  slots.reserve(options.files.size());
  for (const std::string& file : options.files) {
    slots.push_back({{.input = file, .partitions = options.reducers}});
  }
  std::vector<int> good_attempts;
  int attempts = 0;

  kit::RpcServer server(options.endpoint);
  server.handle<Acquire>([&](const Acquire& /*request*/) {
    for (Slot& slot : slots) {
      if (slot.lease.attempt != 0 && Clock::now() < slot.expiry) continue;
      slot.lease.attempt = ++attempts;
      slot.expiry = Clock::now() + options.task_timeout;
      return slot.lease;
    }
    return Lease{};
  });
  server.handle<Release>([&](const Release& release) {
    const auto current = [&](const Slot& slot) { return slot.lease.attempt == release.attempt; };
    if (std::erase_if(slots, current) == 0 || good_attempts.size() == options.files.size()) {
      return kit::NoReply{};
    }
    good_attempts.push_back(release.attempt);
    for (int at = 0; good_attempts.size() == options.files.size() && at < options.reducers; ++at) {
      slots.push_back({{.reduce = at, .good_attempts = good_attempts}});
    }
    return kit::NoReply{};
  });
  while (!slots.empty()) server.serve_one(1s);
}

void run_worker(const kit::WorkerOptions& options, const kit::App& app) {
  kit::RpcClient client(options.endpoint, options.rpc_timeout);
  for (auto got = client.call(Acquire{}); got.status != kit::RpcStatus::gone;
       got = client.call(Acquire{})) {
    if (got.reply.attempt == 0) {
      std::this_thread::sleep_for(200ms);
      continue;
    }
    (got.reply.reduce < 0 ? map : reduce)(app, got.reply);
    // Said once. If it is lost, the task is done again.
    if (client.call(Release{got.reply.attempt}).status == kit::RpcStatus::gone) return;
  }
}

}  // namespace mr
