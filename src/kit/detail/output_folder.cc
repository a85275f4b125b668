#include "kit/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>

#include <charconv>
#include <filesystem>

#include "kit/error.h"
#include "kit/input_file.h"

namespace kit {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "mr-out-";

// Only names that a job could have written: "mr-out-1.saved" and "mr-out-01" are the user's.
std::vector<std::string> outputs_from(int first) {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(".")) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(prefix) || entry.is_directory()) continue;
    int number = -1;
    std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
    if (number >= first && name == output_name(number)) names.push_back(name);
  }
  return names;
}

}  // namespace

std::string output_name(int reducer) { return fmt::format("{}{}", prefix, reducer); }

OutputFolder::OutputFolder(const std::vector<std::string>& inputs)
    : folder_(open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (!folder_ || access(".", W_OK) != 0) fail_to("write to", "the current folder");
  // Any other error means a file system without locks, where a job should still run.
  if (flock(folder_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fail("another coordinator or job is already running in {}", fs::current_path().string());
  }
  const auto outputs = outputs_from(0);
  for (const std::string& input : inputs) {
    const InputFile readable(input);
    for (const std::string& output : outputs) {
      std::error_code dangling_link;
      if (fs::equivalent(input, output, dangling_link)) {
        fail("{} would be replaced by this job's output: rename it, or run elsewhere", input);
      }
    }
  }
}

void OutputFolder::remove_outputs(int first) const {
  for (const std::string& name : outputs_from(first)) {
    if (unlinkat(folder_.get(), name.c_str(), 0) != 0) fail_to("remove the earlier output", name);
  }
}

}  // namespace kit
