// MapReduce in one process and one thread: the answer that every other runner must match.
#include "kit/groups.h"
#include "kit/map_file.h"
#include "runtime/command_line.h"
#include "runtime/crash_report.h"
#include "runtime/output_folder.h"
#include "runtime/plugin.h"

namespace {

void run(const kit::App& app, const std::vector<std::string>& files) {
  kit::OutputFolder folder(files);

  kit::Groups groups(app);
  for (const std::string& file : files) kit::map_file(app, file, groups);

  folder.publish_one([&](kit::AtomicFile& output) {
    groups.emit_reduced([&](std::string_view key, std::string_view value) {
      output.write({key, " ", value, "\n"});
    });
  });
}

}  // namespace

int main(int argc, char** argv) {
  std::string app;
  std::vector<std::string> files;
  kit::CommandLine command("Runs an app in one process. Writes mr-out-0, sorted by key.");
  command.text("APP.so", app, "The application");
  command.texts("FILE", files, "The input files");
  return command.run(argc, argv, [&] { run(kit::with_crash_report(kit::load_app(app)), files); });
}
