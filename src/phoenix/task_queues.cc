#include "phoenix/task_queues.h"

#include <map>

namespace phoenix {

TaskQueues::TaskQueues(std::size_t tasks, std::span<const int> thread_nodes, const Locator& locate)
    : queues_(thread_nodes.size()) {
  constexpr int anywhere = -1;
  std::map<int, std::vector<Queue*>> takers;
  for (std::size_t thread = 0; thread < queues_.size(); ++thread) {
    queues_[thread].node = thread_nodes[thread];
    takers[anywhere].push_back(&queues_[thread]);
    if (thread_nodes[thread] != anywhere) takers[thread_nodes[thread]].push_back(&queues_[thread]);
  }

  std::map<int, std::vector<std::size_t>> tasks_on;
  for (std::size_t task = 0; task < tasks; ++task) {
    const int node = locate ? locate(task).value_or(anywhere) : anywhere;
    tasks_on[takers.contains(node) ? node : anywhere].push_back(task);
  }
  for (const auto& [node, local] : tasks_on) {
    const std::vector<Queue*>& queues = takers[node];
    for (std::size_t at = 0; at < local.size(); ++at) {
      queues[at * queues.size() / local.size()]->tasks.push_back(local[at]);
    }
  }
}

std::optional<TaskQueues::Taken> TaskQueues::take(std::size_t thread) {
  Queue& own = queues_[thread];
  {
    const std::lock_guard lock(own.mutex);
    if (own.next < own.tasks.size()) return Taken{own.tasks[own.next++], false};
  }
  for (const bool near : {true, false}) {
    for (std::size_t step = 1; step < queues_.size(); ++step) {
      Queue& victim = queues_[(thread + step) % queues_.size()];
      if ((victim.node == own.node) != near) continue;
      const std::lock_guard lock(victim.mutex);
      if (victim.next == victim.tasks.size()) continue;
      const std::size_t task = victim.tasks.back();
      victim.tasks.pop_back();
      return Taken{task, true};
    }
  }
  return std::nullopt;
}

}  // namespace phoenix
