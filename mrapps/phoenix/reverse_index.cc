// Finds which pages link to each address. It has no combiner, so reduce sees every value.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "not_utf16.h"
#include "phoenix/program.h"

namespace {

struct ReverseIndex {
  using Key = kit::SmallString;  // An address.
  using Value = std::size_t;     // The number of a file.

  void map(const phoenix::FileChunk& page, auto& emit) const {
    refuse_utf16(page);
    constexpr std::string_view opening = "<a href=\"";
    const std::string_view html = page.bytes;
    for (std::size_t at = 0; (at = html.find(opening, at)) != std::string_view::npos;) {
      const std::size_t start = at + opening.size();
      at = html.find('"', start);
      if (at != std::string_view::npos) emit(html.substr(start, at - start), page.file);
    }
  }

  // Values come in the order of the input, so one file's are together.
  std::vector<Value> reduce(const Key& /*address*/, std::vector<Value> files) const {
    files.erase(std::unique(files.begin(), files.end()), files.end());
    return files;
  }
};

std::vector<std::string> files_under(const std::string& folder) {
  std::error_code error;
  const std::filesystem::recursive_directory_iterator walk(folder, error);
  if (error) kit::fail("cannot list the folder {}: {}", folder, error.message());
  std::vector<std::string> files;
  for (const auto& entry : walk) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace

int main(int argc, char** argv) {
  std::string folder;
  kit::CommandLine command(
      "Prints each URL in an <a href=\"URL\", and the files that hold it, with tabs between.");
  command.text("DIR", folder, "Searched with all its subfolders");
  return phoenix::run_program(command, argc, argv, [&](phoenix::Engine& engine) {
    std::vector<std::string> files = files_under(folder);
    const auto links = engine.run(ReverseIndex{}, phoenix::TextFiles(files, /*split_after=*/""));

    for (std::string& file : files) file = kit::printable(file);
    for (const auto& [address, pages] : links) {
      std::string line = kit::printable(address);
      for (const std::size_t page : pages) (line += '\t') += files[page];
      fmt::print("{}\n", line);
    }
  });
}
