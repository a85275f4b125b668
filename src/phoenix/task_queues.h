// Shares out numbered tasks among threads: a queue for each, with stealing.
#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

namespace phoenix {

// Returns the memory node that a task will mostly read, if that is known.
using Locator = std::function<std::optional<int>(std::size_t task)>;

class TaskQueues {
 public:
  // `thread_nodes` has each thread's memory node. A located task goes to a thread on its node.
  // The others are dealt out in runs, so that each thread reads its part of the input in order.
  TaskQueues(std::size_t tasks, std::span<const int> thread_nodes, const Locator& locate = {});

  struct Taken {
    std::size_t task;
    bool stolen;
  };

  // Returns the first task of this thread's queue. Once that is empty, returns the last of another
  // queue, on the same node if possible. Returns nothing when all are empty.
  std::optional<Taken> take(std::size_t thread);

 private:
  struct alignas(64) Queue {  // A cache line each, or the threads would fight over them.
    std::mutex mutex;
    int node = 0;
    std::vector<std::size_t> tasks;
    std::size_t next = 0;
  };

  std::vector<Queue> queues_;
};

}  // namespace phoenix
