#include "tasks.h"

#include <deque>

#include "kit/atomic_file.h"
#include "kit/groups.h"
#include "kit/ihash.h"
#include "kit/map_file.h"
#include "kit/output_folder.h"
#include "kit/record_file.h"

namespace mr {

void run_map_task(const kit::App& app, const Task& task, const Shuffle& shuffle) {
  std::deque<kit::RecordWriter> files;
  for (int reduce = 0; reduce < task.reducers; ++reduce) {
    files.emplace_back(shuffle.path(task.id, reduce));
  }
  const auto write = [&](std::string_view key, std::string_view value) {
    files[kit::ihash(key) % task.reducers].write(key, value);
  };

  if (app.combine == nullptr) {
    kit::map_file(app, task.file, write);
  } else {  // Gather the pairs first, so that each key is written only once.
    kit::Groups groups(app);
    kit::map_file(app, task.file, groups);
    groups.emit_combined(write);
  }
  for (kit::RecordWriter& file : files) file.commit();
}

void run_reduce_task(const kit::App& app, const Task& task, const Shuffle& shuffle) {
  kit::Groups groups(app);
  for (int map = 0; map < std::ssize(task.holders); ++map) {
    shuffle.fetch(map, task.id, task.holders[map]);
    kit::RecordReader reader(shuffle.path(map, task.id));
    while (const auto record = reader.next()) groups(record->key, record->value);
  }

  kit::AtomicFile output(kit::output_name(task.id));
  groups.emit_reduced(
      [&](std::string_view key, std::string_view value) { output.write({key, " ", value, "\n"}); });
  output.commit();
}

}  // namespace mr
