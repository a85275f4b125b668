// Loads the app, joins the job in the current folder, and hands over to mr::run_worker.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "kit/error.h"
#include "kit/job.h"
#include "kit/rpc/endpoint.h"
#include "runtime/command_line.h"
#include "runtime/crash_report.h"
#include "runtime/distributed_job.h"
#include "runtime/plugin.h"

namespace {

const kit::JoinedJob* job = nullptr;  // Never deleted: a thread may outlive run_worker.

// `mrlab run` gives us the grader's probe, which calls the app that is named in MRLAB_APP.
const kit::App& real_app(const kit::App& app) {
  const char* wrapped = std::getenv("MRLAB_APP");
  return wrapped != nullptr && *wrapped != '\0' ? kit::load_app(wrapped) : app;
}

// The names become absolute, because the worker is about to enter the job's folder.
void prepare_local_folder(kit::WorkerOptions& options, const std::string& key_file) {
  if (options.local_folder.empty() != options.listen.empty()) {
    kit::fail("--local-folder and --listen go together: give both, or neither");
  }
  if (options.listen.empty()) return;
  if (options.listen.starts_with("tcp://*") || options.listen.starts_with("tcp://0.0.0.0:")) {
    kit::fail("other workers will connect to --listen, so it needs this host's own IP address");
  }
  const auto absolute = [](auto& name) { return std::filesystem::absolute(name).string(); };
  if (!key_file.empty() && options.listen.starts_with("tcp://")) {
    options.listen = kit::with_key_file(options.listen, key_file);
  }
  options.listen = kit::Endpoint(options.listen).renamed(absolute);
  options.local_folder = absolute(options.local_folder);
  std::filesystem::create_directories(options.local_folder);
}

void run(kit::WorkerOptions& options, const kit::App& app) {
  const kit::Endpoint endpoint(options.endpoint);
  if (kit::in_place()) {
    if (kit::JoinedJob::find()) kit::fail("set MR_IN_PLACE=1 for the coordinator too, or for none");
    return mr::run_worker(options, kit::with_crash_report(app));
  }

  // A short job can be over before its last worker has started.
  const auto just_before = std::chrono::system_clock::now() - std::chrono::seconds(1);
  auto found = kit::JoinedJob::await(
      [&] { return endpoint.file && kit::SocketClaim::used_since(*endpoint.file, just_before); });
  if (!found) {
    std::fputs("the coordinator has already left\n", stderr);
    return;
  }
  job = new kit::JoinedJob(std::move(*found));
  kit::job_is_over = [] { return job->is_over(); };
  try {
    job->bring(real_app(app));
    const kit::WorkFolder& work = job->work();
    options.endpoint = endpoint.renamed([&](auto& name) { return work.name_from_inside(name); });
    work.folder().enter();
    mr::run_worker(options, kit::with_crash_report(app));
  } catch (...) {
    if (!job->is_over()) throw;
    // The job's folder went with the job, so a task that was still running could only fail.
    std::fprintf(stderr, "the job ended while this worker was busy (%s)\n",
                 kit::printable(kit::current_error()).c_str());
  }
}

}  // namespace

int main(int argc, char** argv) {
  setlinebuf(stdout);  // Even into a pipe, or a killed process would take its last lines with it.
  kit::WorkerOptions options;
  std::string key_file;
  std::string app;
  kit::CommandLine command("Runs tasks for the coordinator that was started in the same folder.");
  command.text("--endpoint", options.endpoint, "Where it listens (default: private to this folder)",
               kit::CommandLine::Need::optional);
  command.text("--key-file", key_file, "The coordinator's secret, for a tcp:// endpoint",
               kit::CommandLine::Need::optional);
  command.seconds("--rpc-timeout", options.rpc_timeout, "How long to wait for each reply");
  command.flag("--efficient", options.efficient, "A challenge: let the coordinator reply late");
  command.text("--local-folder", options.local_folder, "A challenge: keep map output here",
               kit::CommandLine::Need::optional);
  command.text("--listen", options.listen, "With --local-folder: where to serve it to others",
               kit::CommandLine::Need::optional);
  command.text("APP.so", app, "The application");
  return command.run(argc, argv, [&] {
    if (options.endpoint.empty()) options.endpoint = kit::default_endpoint();
    if (!key_file.empty()) options.endpoint = kit::with_key_file(options.endpoint, key_file);
    prepare_local_folder(options, key_file);
    run(options, kit::load_app(app));
  });
}
