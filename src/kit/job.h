// What the programs in main/ hand to your code, and the two functions that they call.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "kit/app.h"

namespace kit {

struct CoordinatorOptions {
  std::vector<std::string> files;  // At least one. Each has been found readable.
  int reducers = 10;
  std::chrono::milliseconds task_timeout = std::chrono::seconds(10);
  std::string endpoint;

  // The rest is only for docs/challenges.md.
  bool backup_tasks = false;  // Give a slow task to a second worker.
  bool resume = false;        // Save your progress, and continue from what is already saved.
  bool efficient = false;     // Keep an idle worker's request until there is a task.
};

struct WorkerOptions {
  std::chrono::milliseconds rpc_timeout = std::chrono::seconds(2);
  std::string endpoint;

  // The rest is only for docs/challenges.md.
  bool efficient = false;
  std::string local_folder = {};  // If set, map output goes here. No other worker can open it.
  std::string listen = {};        // Set with local_folder: the endpoint of this worker's server.
};

}  // namespace kit

namespace mr {

// Each is the whole life of its process. Returning exits with status 0. An exception is printed,
// and exits with status 1.
//
// The current folder is a new one that only this job uses. Each input can be opened there by its
// name. When the coordinator exits with status 0, the mr-out-X files move to the user's folder and
// all other files are removed. Set MR_IN_PLACE=1 for both programs to work in the user's folder.
void run_coordinator(const kit::CoordinatorOptions& options);
void run_worker(const kit::WorkerOptions& options, const kit::App& app);

}  // namespace mr
