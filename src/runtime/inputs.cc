#include "runtime/inputs.h"

#include <filesystem>
#include <set>
#include <unordered_set>

#include "kit/error.h"

namespace kit {
namespace {

namespace fs = std::filesystem;

// Whether the way to `path` passes through the file system of /proc, as every such name's does.
// Each path is examined once, however many inputs lie below it.
bool passes_through(dev_t proc, const fs::path& path, std::unordered_set<std::string>& seen) {
  struct stat status{};
  if (!path.has_relative_path() || !seen.insert(path).second) return false;
  if (passes_through(proc, path.parent_path(), seen)) return true;
  if (lstat(path.c_str(), &status) != 0) return false;
  if (status.st_dev == proc) return true;
  return S_ISLNK(status.st_mode) &&
         passes_through(proc, path.parent_path() / fs::read_symlink(path), seen);
}

}  // namespace

Inputs::Inputs(std::vector<std::string> names) : names_(std::move(names)) {
  for (const std::string& name : names_) versions_.push_back(InputFile(name).version());
}

void Inputs::refuse_outputs(const Folder& folder, const std::vector<std::string>& outputs) const {
  std::set<std::pair<std::uint64_t, std::uint64_t>> files;
  for (const std::string& output : outputs) {
    struct stat status{};
    if (fstatat(folder.descriptor(), output.c_str(), &status, 0) != 0) continue;
    files.emplace(status.st_dev, status.st_ino);
  }
  for (std::size_t at = 0; at < names_.size(); ++at) {
    if (files.contains({versions_[at].device, versions_[at].inode})) {
      fail("{} would be replaced by this job's output: rename it, or run elsewhere", names_[at]);
    }
  }
}

void Inputs::require_unchanged(const Folder& folder) const {
  for (std::size_t at = 0; at < names_.size(); ++at) {
    struct stat status{};
    if (fstatat(folder.descriptor(), names_[at].c_str(), &status, 0) != 0 ||
        FileVersion::of(status) != versions_[at]) {
      fail("{} changed while the job was running: run the job again", names_[at]);
    }
  }
}

void require_same_in_every_process(const std::vector<std::string>& names) {
  struct stat proc{};
  if (stat("/proc/self", &proc) != 0) return;
  std::unordered_set<std::string> seen;
  for (const std::string& name : names) {
    if (passes_through(proc.st_dev, name, seen)) {
      fail("cannot read {}: in a worker, that name means another file; give the file's own name",
           name);
    }
  }
}

}  // namespace kit
