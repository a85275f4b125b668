// Where a worker keeps its map output, and how it gets the output of other workers.
#pragma once

#include <memory>
#include <string>
#include <thread>

#include "kit/job.h"

namespace kit {
class RpcServer;
}

namespace mr {

// Thrown when the worker that holds some map output does not hand it over.
struct HolderLost {
  std::string holder;
};

class Shuffle {
 public:
  // With a local folder, a thread serves its files to other workers until the destructor runs.
  explicit Shuffle(kit::WorkerOptions options);
  ~Shuffle();

  // The file in which this worker keeps what one map task has for one reduce task.
  std::string path(int map, int reduce) const;

  // Makes sure that path(map, reduce) exists here, with a copy from `holder` if need be.
  void fetch(int map, int reduce, const std::string& holder) const;

 private:
  kit::WorkerOptions options_;
  std::unique_ptr<kit::RpcServer> server_;
  std::jthread thread_;  // Last, so that it stops before the server is destroyed.
};

}  // namespace mr
