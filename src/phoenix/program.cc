#include "phoenix/program.h"

#include <cstdio>
#include <cstdlib>
#include <limits>

namespace phoenix {

int run_program(kit::CommandLine& command, int argc, char** argv,
                const std::function<void(Engine&)>& body) {
  constexpr int most_threads = 1024;
  constexpr int any = std::numeric_limits<int>::max();
  Options options{.progress = true};
  int chunk_bytes = 0;
  int expected_keys = 0;
  bool queue_per_task = false;
  bool stats = false;
  command.number("--threads", options.threads, 1, most_threads, "Default: one for each processor");
  command.number("--map-threads", options.map_threads, 1, most_threads, "Default: --threads");
  command.number("--reduce-threads", options.reduce_threads, 1, most_threads, "Default: --threads");
  command.number("--merge-threads", options.merge_threads, 1, most_threads, "Default: --threads");
  command.number("--max-processors", options.max_processors, 1, any, "Use no more than these");
  command.number("--first-processor", options.first_processor, 0, any, "Skip this many");
  command.flag("--pin", options.pin, "Tie each thread to one processor");
  command.number("--chunk-bytes", chunk_bytes, 1, any, "Input for each map task");
  command.number("--expected-keys", expected_keys, 1, any, "A hint: how many distinct keys");
  command.flag("--queue-per-task", queue_per_task, "An output queue for each reduce task");
  command.flag("--stats", stats, "Print the time of each phase and thread on standard error");

  return command.run(argc, argv, [&] {
    options.chunk_bytes = chunk_bytes;
    options.expected_keys = expected_keys;
    if (queue_per_task) options.output_queues = Options::Queues::per_task;
    // hwloc's plugins find GPUs and the like, and loading them outlasts a small job.
    setenv("HWLOC_PLUGINS_PATH", "", /*replace=*/0);
    Engine engine(options);
    body(engine);
    if (stats) std::fputs(engine.stats().to_string().c_str(), stderr);
  });
}

}  // namespace phoenix
