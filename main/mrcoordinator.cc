// Checks the arguments and the folder, then hands over to mr::run_coordinator.
#include <cstdio>

#include "kit/command_line.h"
#include "kit/job.h"
#include "kit/output_folder.h"
#include "kit/rpc/endpoint.h"

namespace {

// A map task may hold a file open for each reducer, and a process often may open only 1024.
constexpr int most_reducers = 1000;

void run(kit::CoordinatorOptions& options) {
  if (options.endpoint.empty()) options.endpoint = kit::default_endpoint();
  kit::socket_file(options.endpoint);  // Refuses a bad endpoint before anything is removed.
  const kit::OutputFolder folder(options.files);
  folder.remove_outputs();
  try {
    mr::run_coordinator(options);
  } catch (...) {
    folder.remove_outputs();  // Some of the output could be mistaken for all of it.
    throw;
  }
}

}  // namespace

int main(int argc, char** argv) {
  setlinebuf(stdout);  // Even into a pipe, or a killed process would take its last lines with it.
  kit::CoordinatorOptions options;
  kit::CommandLine command(
      "Hands out a job's tasks to workers. Replaces the mr-out-X files in the current folder.");
  command.number("--reducers", options.reducers, 1, most_reducers, "The number of reduce tasks");
  command.seconds("--task-timeout", options.task_timeout, "When to give a task out again");
  command.text("--endpoint", options.endpoint, "Where to listen (default: private to this folder)",
               kit::CommandLine::Need::optional);
  command.texts("FILE", options.files, "The input files, one for each map task");
  return command.run(argc, argv, [&] { run(options); });
}
