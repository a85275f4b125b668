// What a simulated process runs in place of mrcoordinator or mrworker. The grader passes the
// options in the environment, and has already made the job's folder.
#include <cstdio>
#include <cstdlib>

#include "kit/error.h"
#include "kit/job.h"
#include "sim/probe/app.h"
#include "sim/probe/link.h"
#include "sim/shim/process.h"

bool probe::stop_at(std::string_view point, std::string_view name, std::size_t size,
                    std::string_view detail) {
  const auto op = std::find(std::begin(sim::op_names), std::end(sim::op_names), point);
  return sim::step(sim::Op(op - sim::op_names), name, std::int64_t(size), detail) !=
         sim::Verdict::fail;
}

namespace {

int number(const char* setting) { return std::stoi(std::string(probe::setting(setting))); }

bool flag(std::string_view name) {
  return probe::setting("MRLAB_FLAGS").find(name) != std::string_view::npos;
}

void run() {
  const std::string endpoint(probe::setting("MRLAB_ENDPOINT"));
  const std::chrono::milliseconds timeout(number("MRLAB_TIMEOUT"));
  if (probe::setting("MRLAB_FILES").empty()) {
    kit::WorkerOptions options;
    options.rpc_timeout = timeout;
    options.endpoint = endpoint;
    options.efficient = flag("--efficient");
    options.local_folder = probe::setting("MRLAB_LOCAL_FOLDER");
    if (!options.local_folder.empty()) options.listen = endpoint + "-" + options.local_folder;
    return mr::run_worker(options, probe::app());
  }
  kit::CoordinatorOptions options;
  for (std::string_view rest = probe::setting("MRLAB_FILES"); !rest.empty();) {
    const std::size_t end = rest.find(',');
    options.files.push_back(probe::from_hex(rest.substr(0, end)));
    rest.remove_prefix(end + 1);
  }
  options.reducers = number("MRLAB_REDUCERS");
  options.task_timeout = timeout;
  options.endpoint = endpoint;
  options.backup_tasks = flag("--backup-tasks");
  options.resume = flag("--resume");
  options.efficient = flag("--efficient");
  mr::run_coordinator(options);
}

}  // namespace

int main() try {
  run();
  return 0;
} catch (...) {
  std::fprintf(stderr, "%s\n", kit::printable(kit::current_error()).c_str());
  return 1;
}
