// The messages between a worker and the coordinator.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kit/rpc.h"

namespace mr {

// One piece of work, with all that a worker needs to do it.
struct Task {
  enum class Kind { map, reduce };

  Kind kind = Kind::map;
  int id = 0;        // From 0, within its kind.
  std::string file;  // The input of a map task.
  int maps = 0;      // How many map tasks the job has.
  int reducers = 0;  // How many reduce tasks the job has.

  MSGPACK_DEFINE_MAP(kind, id, file, maps, reducers);
};

// The coordinator's answer to an Ask.
struct Offer {
  std::optional<Task> task;  // Empty if there is nothing to do just now.
  MSGPACK_DEFINE_MAP(task);
};

// An idle worker asks for a task.
struct Ask {
  static constexpr std::string_view method = "Ask";
  using Reply = Offer;
};

// A worker has committed all of a task's output. Safe to send more than once.
struct Finished {
  static constexpr std::string_view method = "Finished";
  using Reply = kit::NoReply;

  Task task;
  MSGPACK_DEFINE_MAP(task);
};

}  // namespace mr

MSGPACK_ADD_ENUM(mr::Task::Kind);
