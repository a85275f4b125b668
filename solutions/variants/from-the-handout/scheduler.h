// Decides which task runs next. It touches no socket, file or clock, so a test can put it through
// any story in microseconds.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rpc.h"

namespace mr {

using TimePoint = std::chrono::steady_clock::time_point;

class Scheduler {
 public:
  // A job has one map task for each file, and `reducers` reduce tasks (rule 1).
  Scheduler(std::vector<std::string> files, int reducers, std::chrono::milliseconds task_timeout);

  // Returns a task that is new or overdue at `now` (rule 5), or nothing if there is none.
  // No reduce is given out before every map is done (rule 1).
  std::optional<Task> assign(TimePoint now);

  // Notes that `task` is finished. A late or repeated report changes nothing (rules 9 and 10).
  void report(const Task& task);

  // Returns whether every task is finished (rule 6).
  bool done() const;

 private:
  struct Unfinished {
    Task task;
    std::optional<TimePoint> given_at;  // When it was last given out, if ever.
  };

  std::chrono::milliseconds task_timeout_;
  std::map<int, Unfinished> maps_, reduces_;  // By id. A task is erased when it is reported.
};

}  // namespace mr
