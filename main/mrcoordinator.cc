// Checks the arguments and the folder, then hands over to mr::run_coordinator.
#include <cstdio>

#include "kit/job.h"
#include "kit/output_folder.h"
#include "kit/rpc/endpoint.h"
#include "kit/rpc/key.h"
#include "runtime/command_line.h"

namespace {

// A map task may hold a file open for each reducer, and a process often may open only 1024.
constexpr int most_reducers = 1000;

void run(kit::CoordinatorOptions& options, const std::string& key_file) {
  if (options.endpoint.empty()) options.endpoint = kit::default_endpoint();
  if (!key_file.empty()) {
    options.endpoint = kit::with_key_file(options.endpoint, key_file);
    if (kit::Key::create(key_file)) std::fputs("made a new key: give it to each worker\n", stderr);
    const kit::Key usable(key_file);
  }
  const kit::Endpoint usable(options.endpoint);  // Both are checked before anything is removed.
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
  std::string key_file;
  kit::CommandLine command(
      "Hands out a job's tasks to workers. Replaces the mr-out-X files in the current folder.");
  command.number("--reducers", options.reducers, 1, most_reducers, "The number of reduce tasks");
  command.seconds("--task-timeout", options.task_timeout, "When to give a task out again");
  command.text("--endpoint", options.endpoint, "Where to listen (default: private to this folder)",
               kit::CommandLine::Need::optional);
  command.text("--key-file", key_file, "The secret for a tcp:// endpoint; made if it is missing",
               kit::CommandLine::Need::optional);
  command.texts("FILE", options.files, "The input files, one for each map task");
  return command.run(argc, argv, [&] { run(options, key_file); });
}
