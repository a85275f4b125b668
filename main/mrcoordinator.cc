// Checks the arguments, gives the job a folder of its own, and hands over to mr::run_coordinator.
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "kit/error.h"
#include "kit/job.h"
#include "kit/rpc/endpoint.h"
#include "kit/rpc/key.h"
#include "runtime/command_line.h"
#include "runtime/distributed_job.h"

namespace {

// A map task may hold a file open for each reducer, and a process often may open only 1024.
constexpr int most_reducers = 1000;

kit::HostedJob* job = nullptr;  // Never deleted: any thread may call exit, at any time.
pid_t coordinator = 0;          // A child that was made with fork must not end the job.

[[noreturn]] void call_c_library(const char* exit_function, int status) {
  reinterpret_cast<void (*)(int)>(dlsym(RTLD_NEXT, exit_function))(status);
  std::abort();
}

// For a coordinator that throws or exits, and so never returns from run_coordinator.
void finish_at_exit(int status) {
  if (getpid() != coordinator) return;
  try {
    job->finish(/*succeeded=*/status == 0);
  } catch (...) {
    std::fprintf(stderr, "mrcoordinator: %s\n", kit::printable(kit::current_error()).c_str());
    call_c_library("_exit", 1);
  }
}

[[noreturn]] void finish_and_call(const char* exit_function, int status) {
  finish_at_exit(status);
  call_c_library(exit_function, status);
}

void run(kit::CoordinatorOptions& options, const std::string& key_file) {
  if (options.endpoint.empty()) options.endpoint = kit::default_endpoint();
  if (!key_file.empty()) {
    options.endpoint = kit::with_key_file(options.endpoint, key_file);
    if (kit::Key::create(key_file)) std::fputs("made a new key: give it to each worker\n", stderr);
    const kit::Key usable(key_file);
  }
  const kit::Endpoint endpoint(options.endpoint);

  job = new kit::HostedJob(options.files, options.reducers, options.resume);
  coordinator = getpid();
  on_exit([](int status, void* /*unused*/) { finish_at_exit(status); }, nullptr);
  if (const auto& work = job->work()) {
    options.endpoint = endpoint.renamed([&](auto& name) { return work->name_from_inside(name); });
    work->folder().enter();
  }
  mr::run_coordinator(options);
  job->finish(/*succeeded=*/true);
}

}  // namespace

// These three ways to exit skip on_exit, so this program has its own versions of them.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" void _exit(int status) { finish_and_call("_exit", status); }
extern "C" void _Exit(int status) noexcept { finish_and_call("_Exit", status); }
extern "C" void quick_exit(int status) noexcept { finish_and_call("quick_exit", status); }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

int main(int argc, char** argv) {
  setlinebuf(stdout);  // Even into a pipe, or a killed process would take its last lines with it.
  kit::CoordinatorOptions options;
  std::string key_file;
  kit::CommandLine command(
      "Hands out a job's tasks to workers. Replaces the mr-out-X files in the current folder.");
  command.number("--reducers", options.reducers, 1, most_reducers, "The number of reduce tasks");
  command.seconds("--task-timeout", options.task_timeout, "When to give a task out again");
  command.text("--endpoint", options.endpoint, "Where to listen (default: private to this folder)",
               kit::CommandLine::Need::optional);
  command.text("--key-file", key_file, "The secret for a tcp:// endpoint; made if it is missing",
               kit::CommandLine::Need::optional);
  command.flag("--backup-tasks", options.backup_tasks, "A challenge: run slow tasks twice");
  command.flag("--resume", options.resume,
               "A challenge: save progress, and continue a killed job that had this flag");
  command.flag("--efficient", options.efficient, "A challenge: keep idle workers' requests");
  command.texts("FILE", options.files, "The input files, one for each map task");
  return command.run(argc, argv, [&] { run(options, key_file); });
}
