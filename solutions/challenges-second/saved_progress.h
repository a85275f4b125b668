// What a coordinator leaves for the next one (rules 16 and 17): a small file for each finished
// task. Each appears whole, so there is no torn log to repair, and a save costs the same in a job
// of any size. Running tasks are not saved, since it is safe to give them out again.
#pragma once

#include "kit/job.h"
#include "rpc.h"
#include "scheduler.h"

namespace mr {

void save_report(const Finished& finished);

// Repeats each saved report to `scheduler`.
void replay_reports(const kit::CoordinatorOptions& options, Scheduler& scheduler);

}  // namespace mr
