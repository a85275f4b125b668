// How an Engine uses the machine. No option changes a job's result.
#pragma once

#include <cstddef>

namespace phoenix {

// A number left at 0 is chosen by the engine.
struct Options {
  int threads = 0;      // Default: one for each processor that may be used.
  int map_threads = 0;  // These three default to `threads`.
  int reduce_threads = 0;
  int merge_threads = 0;

  int max_processors = 0;   // Default: all that the affinity mask and the cgroup's quota allow.
  int first_processor = 0;  // How many of them to skip, so that two engines can share a machine.
  bool pin = false;         // Whether to tie each thread to one processor.

  std::size_t chunk_bytes = 0;    // Input for one map task. Default: a part of the level 2 cache.
  std::size_t expected_keys = 0;  // Distinct keys. A hint that saves growing the tables.

  // Where reduce puts its results. With a queue for each task, unsorted results come in the order
  // of their partitions; with one for each thread, there are fewer and fuller blocks to merge.
  enum class Queues { per_thread, per_task };
  Queues output_queues = Queues::per_thread;

  bool progress = false;  // Whether to show it, if standard error is a terminal and a job is long.
};

}  // namespace phoenix
