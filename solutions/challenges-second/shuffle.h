// How map output gets from one worker's local folder to another's (rule 21).
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <thread>

#include "kit/job.h"
#include "kit/rpc.h"
#include "rpc.h"

namespace mr {

// The file that carries pairs from one map task to one reduce task. An empty `folder` means the
// shared one.
std::filesystem::path part_path(const std::string& folder, int map, int reduce);

// Where fetch_parts puts its copy of a part. A reduce overwrites the copies of the one before.
std::filesystem::path copy_path(const std::string& folder, int map);

// Serves this worker's map output for as long as it exists. It has a thread of its own, since the
// worker may be in the middle of a task when another one calls.
class PartServer {
 public:
  explicit PartServer(const kit::WorkerOptions& options);

 private:
  kit::RpcServer server_;
  std::jthread thread_;  // Last, so that it stops before the server is destroyed.
};

// Copies the parts in `reduce.sources` to the local folder. Returns the first map that could not
// be fetched, if there is one.
std::optional<int> fetch_parts(const kit::WorkerOptions& options, const Task& reduce);

}  // namespace mr
