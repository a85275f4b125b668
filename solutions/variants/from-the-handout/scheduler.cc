#include "scheduler.h"

#include <utility>

namespace mr {

Scheduler::Scheduler(std::vector<std::string> files, int reducers,
                     std::chrono::milliseconds task_timeout)
    : task_timeout_(task_timeout) {
  const int maps = static_cast<int>(files.size());
  for (int id = 0; id < maps; ++id) {
    maps_[id].task = Task{Task::Kind::map, id, std::move(files[id]), maps, reducers};
  }
  for (int id = 0; id < reducers; ++id) {
    reduces_[id].task = Task{Task::Kind::reduce, id, "", maps, reducers};
  }
}

std::optional<Task> Scheduler::assign(TimePoint now) {
  for (auto& [id, entry] : maps_.empty() ? reduces_ : maps_) {
    if (entry.given_at && now - *entry.given_at < task_timeout_) continue;
    entry.given_at = now;
    return entry.task;
  }
  return std::nullopt;
}

void Scheduler::report(const Task& task) {
  (task.kind == Task::Kind::map ? maps_ : reduces_).erase(task.id);
}

bool Scheduler::done() const { return maps_.empty() && reduces_.empty(); }

}  // namespace mr
