// The finished tasks, in a file that outlives the coordinator: a write-ahead log.
//
// Nothing else needs saving. A task that was running is simply given out again, and a holder that
// was lost is found to be lost again.
#pragma once

#include <fstream>
#include <string>

#include "scheduler.h"

namespace mr {

class Journal {
 public:
  // Tells `scheduler` about every task that an earlier coordinator saved.
  explicit Journal(Scheduler& scheduler);

  // Returns once the task is in the file. Throws if it cannot be written.
  void save(const Task& task, const std::string& holder);

 private:
  std::ofstream file_;
};

}  // namespace mr
