#include "journal.h"

#include <filesystem>
#include <iomanip>
#include <sstream>

#include "kit/atomic_file.h"
#include "kit/error.h"
#include "kit/input_file.h"

namespace mr {

// Each line is like this: map 3 "the holder's endpoint"
constexpr const char* journal_name = "mr-journal";

Journal::Journal(Scheduler& scheduler) {
  std::string saved = std::filesystem::exists(journal_name) ? kit::read_file(journal_name) : "";

  // A coordinator that died in a write left half a line. That task was never acknowledged, so we
  // may forget it. The half line must leave the file too, or our first line would be joined to it.
  saved.resize(saved.rfind('\n') + 1);
  kit::AtomicFile repaired(journal_name);
  repaired.write(saved);
  repaired.commit();
  file_.open(journal_name, std::ios::app);

  std::istringstream lines(saved);
  Task task;
  for (std::string kind, holder; lines >> kind >> task.id >> std::quoted(holder);) {
    task.kind = kind == "map" ? Task::Kind::map : Task::Kind::reduce;
    scheduler.report(task, holder, Clock::now());
  }
}

void Journal::save(const Task& task, const std::string& holder) {
  const char* kind = task.kind == Task::Kind::map ? "map" : "reduce";
  file_ << kind << ' ' << task.id << ' ' << std::quoted(holder) << '\n' << std::flush;
  if (!file_) kit::fail("cannot write {}", journal_name);
}

}  // namespace mr
