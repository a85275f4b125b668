// A solution that takes no care of the user's files, for one worker and one reducer. It writes
// with ofstream, removes folders, and makes a new client for each call. ENDING says how the
// coordinator leaves.
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "kit/input_file.h"
#include "kit/job.h"
#include "kit/rpc.h"

namespace mr {
namespace {

struct Files {
  static constexpr std::string_view method = "Files";
  using Reply = Files;
  std::vector<std::string> names;
  MSGPACK_DEFINE_MAP(names);
};

struct Done {
  static constexpr std::string_view method = "Done";
  using Reply = kit::NoReply;
};

}  // namespace

void run_coordinator(const kit::CoordinatorOptions& options) {
  bool done = false;
  kit::RpcServer server(options.endpoint);
  server.handle<Files>([&](const Files& /*request*/) { return Files{options.files}; });
  server.handle<Done>([&](const Done& /*request*/) {
    done = true;
    return kit::NoReply{};
  });
  while (!done) server.serve_one(std::chrono::seconds(1));
  for (const char* folder : {"mr-intermediate", "tmp"}) std::filesystem::remove_all(folder);

  const char* setting = std::getenv("ENDING");
  const std::string_view ending = setting != nullptr ? setting : "return";
  if (ending == "exit") std::exit(0);
  if (ending == "thread") std::thread([] { std::exit(0); }).join();
  if (ending == "_exit") _exit(0);
  if (ending == "_Exit") std::_Exit(0);
  if (ending == "quick_exit") std::quick_exit(0);
  if (ending == "failure") std::exit(1);
  if (ending == "throw") throw std::runtime_error("as you wish");
}

void run_worker(const kit::WorkerOptions& options, const kit::App& app) {
  const auto files = kit::RpcClient(options.endpoint, options.rpc_timeout).call(Files{});
  std::string lines;
  for (const std::string& name : files.reply.names) {
    app.map(name, kit::read_file(name),
            [&](std::string_view key, std::string_view /*value*/) { (lines += key) += '\n'; });
  }
  std::error_code ignored;
  for (const char* folder : {"mr-intermediate", "tmp"}) {
    std::filesystem::create_directory(folder, ignored);
  }
  for (const char* name : {"mr-intermediate/map-0", "tmp/part", "mr-0-0", "draft", "mr-out-0"}) {
    std::ofstream(name) << lines;
  }
  (void)kit::RpcClient(options.endpoint, options.rpc_timeout).call(Done{});
}

}  // namespace mr
