// Loads the app, then hands over to mr::run_worker.
#include <cstdio>

#include "kit/job.h"
#include "kit/rpc/endpoint.h"
#include "runtime/command_line.h"
#include "runtime/plugin.h"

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
  command.text("APP.so", app, "The application");
  return command.run(argc, argv, [&] {
    if (options.endpoint.empty()) options.endpoint = kit::default_endpoint();
    if (!key_file.empty()) options.endpoint = kit::with_key_file(options.endpoint, key_file);
    mr::run_worker(options, kit::load_app(app));
  });
}
