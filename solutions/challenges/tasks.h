// The two kinds of work. Each commits whole files or nothing, and every attempt at a task commits
// the same contents. That is why a backup needs no code here.
#pragma once

#include "kit/app.h"
#include "shuffle.h"
#include "task.h"

namespace mr {

// Maps task.file into one file for each reduce task, so that a reduce fetches only its own part.
void run_map_task(const kit::App& app, const Task& task, const Shuffle& shuffle);

// Reduces its part of each map task's output into mr-out-X. It may throw HolderLost.
void run_reduce_task(const kit::App& app, const Task& task, const Shuffle& shuffle);

}  // namespace mr
