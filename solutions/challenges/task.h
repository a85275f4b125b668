// What the scheduler, the messages and the workers all talk about.
#pragma once

#include <string>
#include <vector>

namespace mr {

struct Task {
  enum class Kind { map, reduce };

  Kind kind = Kind::map;
  int id = 0;        // From 0, within its kind.
  std::string file;  // The input of a map task.
  int reducers = 0;
  int attempt = 0;  // 1 the first time that this task is given out, then 2, and so on.

  // For a reduce task: the endpoint of the worker that holds each map task's output. An empty one
  // means the shared folder.
  std::vector<std::string> holders = {};
};

}  // namespace mr
