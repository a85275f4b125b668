// Runs an app's map or reduce between standard input and output, for Hadoop Streaming and its like.
#include <cstdlib>
#include <fstream>
#include <iostream>

#include "kit/error.h"
#include "runtime/command_line.h"
#include "runtime/crash_report.h"
#include "runtime/plugin.h"
#include "runtime/streaming.h"

namespace {

std::string input_name() {
  for (const char* variable : {"mapreduce_map_input_file", "map_input_file"}) {
    if (const char* name = std::getenv(variable)) return name;
  }
  return "-";
}

void map_inputs(const kit::App& app, const std::vector<std::string>& files, kit::Emit emit) {
  if (files.empty()) kit::stream_map(app, input_name(), std::cin, emit);
  for (const std::string& file : files) {
    std::ifstream input(file, std::ios::binary);
    if (!input) kit::fail_to("read", file);
    kit::stream_map(app, file, input, emit);
  }
}

void run(const std::string& step, const kit::App& app, const std::vector<std::string>& files,
         bool plain) {
  const auto print = [&](std::string_view key, std::string_view value) {
    std::cout << (plain ? fmt::format("{} {}\n", key, value) : kit::to_line(key, value));
    if (!std::cout) kit::fail_to("write to", "standard output");
  };
  if (step == "map" && !plain) {
    map_inputs(app, files, print);
  } else if (step == "reduce" && files.empty()) {
    kit::stream_reduce(app, std::cin, print);
  } else {
    kit::fail("the step must be map, with any files, or reduce, with or without --plain");
  }
  if (!std::cout.flush()) kit::fail_to("write to", "standard output");
}

}  // namespace

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);  // Or reading each line would flush the output.
  std::string step;
  std::string app;
  std::vector<std::string> files;
  bool plain = false;
  kit::CommandLine command(
      "Speaks Hadoop Streaming's line protocol. Map takes its input's name from the variable\n"
      "mapreduce_map_input_file. Reduce needs its lines sorted, as by LC_ALL=C sort.");
  command.text("STEP", step, "map or reduce");
  command.text("APP.so", app, "The application");
  command.texts("FILE", files, "Files to map, in place of standard input",
                kit::CommandLine::Need::optional);
  command.flag("--plain", plain, "Have reduce write unescaped \"key value\" lines, as in mr-out-X");
  const int status = command.run(argc, argv, [&] {
    // A crash can come in the middle of a line.
    const std::string failed = step == "map" ? fmt::format("\n{}\n", kit::map_failed_line) : "";
    run(step, kit::with_crash_report(kit::load_app(app), failed), files, plain);
  });
  if (status != 0 && step == "map") std::cout << kit::map_failed_line << '\n';
  return status;
}
