// Runs any app of the lab on the threaded engine, and writes what mrsequential would.
#include "kit/map_file.h"
#include "kit/table/value_list.h"
#include "phoenix/program.h"
#include "runtime/crash_report.h"
#include "runtime/output_folder.h"
#include "runtime/plugin.h"

namespace {

// An app, dressed as a job. A ValueList applies the app's combiner, if it has one.
struct AppJob {
  using Key = kit::SmallString;
  using Value = kit::SmallString;
  using Total = kit::ValueList;

  const kit::App& app;

  void map(const phoenix::FileChunk& chunk, auto& emit) const {
    kit::map_piece(app, chunk.name, {chunk.bytes, chunk.offset},
                   [&](auto key, auto value) { emit(Key(key, chunk.bytes), Value(value)); });
  }
  void add(const Key& key, Total& list, const Value& value) const { list.add(app, key, value); }
  void merge(const Key& key, Total& list, Total&& other) const { list.merge(app, key, other); }
  kit::SmallString reduce(const Key& key, const Total& list) const {
    kit::ValueList::Reader values(list);
    return kit::SmallString(app.reduce(key, values));
  }
};

void run(phoenix::Engine& engine, const kit::App& app, const std::vector<std::string>& files) {
  kit::OutputFolder folder(files);
  const auto results =
      engine.run(AppJob{app}, phoenix::TextFiles(files, std::string(app.split_after)));

  folder.publish_one([&](kit::AtomicFile& output) {
    for (const auto& [key, value] : results) output.write({key, " ", value, "\n"});
  });
}

}  // namespace

int main(int argc, char** argv) {
  std::string app;
  std::vector<std::string> files;
  kit::CommandLine command(
      "Runs an app on this machine's threads. Writes mr-out-0, sorted by key.");
  command.text("APP.so", app, "The application");
  command.texts("FILE", files, "The input files");
  return phoenix::run_program(command, argc, argv, [&](phoenix::Engine& engine) {
    run(engine, kit::with_crash_report(kit::load_app(app)), files);
  });
}
