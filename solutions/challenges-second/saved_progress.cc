#include "saved_progress.h"

#include <filesystem>
#include <string>

#include "kit/atomic_file.h"
#include "kit/input_file.h"

namespace mr {
namespace {

std::string report_name(const Task& task) {
  return (task.kind == Task::Kind::map ? "done-map-" : "done-reduce-") + std::to_string(task.id);
}

void replay_report(Task::Kind kind, int id, Scheduler& scheduler) {
  Task task;
  task.kind = kind;
  task.id = id;
  const std::string name = report_name(task);
  if (std::filesystem::exists(name)) scheduler.report(task, kit::read_file(name));
}

}  // namespace

void save_report(const Finished& finished) {
  kit::AtomicFile file(report_name(finished.task));
  file.write(finished.worker);
  file.commit();
}

void replay_reports(const kit::CoordinatorOptions& options, Scheduler& scheduler) {
  for (int id = 0; id < std::ssize(options.files); ++id) {
    replay_report(Task::Kind::map, id, scheduler);
  }
  for (int id = 0; id < options.reducers; ++id) replay_report(Task::Kind::reduce, id, scheduler);
}

}  // namespace mr
