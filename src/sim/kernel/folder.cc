#include "sim/kernel/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "kit/detail/descriptor.h"

namespace sim {
namespace {

constexpr std::string_view output_prefix = "mr-out-";
constexpr off_t longest_output = 4 << 20;  // Far more than any test expects.

// Calls `visit(folder's descriptor, name)` for each entry. Follows no link.
void for_each_entry(int parent, const char* name, auto visit) {
  DIR* folder = fdopendir(openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  if (folder == nullptr) return;
  while (const dirent* entry = readdir(folder)) {
    const std::string_view own = entry->d_name;
    if (own != "." && own != "..") visit(dirfd(folder), entry->d_name);
  }
  closedir(folder);
}

void remove_tree(int parent, const char* name) {
  if (unlinkat(parent, name, 0) == 0 || errno != EISDIR) return;
  fchmodat(parent, name, 0700, 0);
  for_each_entry(parent, name, remove_tree);
  unlinkat(parent, name, AT_REMOVEDIR);
}

}  // namespace

Folder::Folder() {
  for_each_entry(AT_FDCWD, ".", remove_tree);
  for (const char* name : {"job", "job/.tmp", "sockets"}) {
    if (mkdir(name, 0755) != 0) throw std::system_error(errno, std::generic_category(), name);
  }
}

void Folder::write(std::string_view name, std::string_view contents) {
  const std::string path = "job/" + std::string(name);
  if (name.find('/') != std::string_view::npos)
    mkdir(path.substr(0, path.rfind('/')).c_str(), 0755);
  const kit::Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0644));
  if (::write(file.get(), contents.data(), contents.size()) != std::ssize(contents)) {
    throw std::system_error(errno, std::generic_category(), "cannot write an input");
  }
}

bool Folder::concerns_output(std::string_view name, std::int64_t inode) const {
  return name.find(output_prefix) != std::string_view::npos ||
         std::any_of(outputs_.begin(), outputs_.end(),
                     [&](const auto& output) { return output.second.inode == inode; });
}

bool Folder::log_outputs(Log& log, const Event& event) {
  std::map<std::string, Output> found;
  for_each_entry(AT_FDCWD, "job", [&](int folder, const char* name) {
    if (!std::string_view(name).starts_with(output_prefix)) return;
    const kit::Descriptor file(openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK));
    struct stat status{};
    if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return;
    std::string contents(std::min(status.st_size, longest_output), '\0');
    contents.resize(std::max<ssize_t>(read(file.get(), contents.data(), contents.size()), 0));
    found[name] = {static_cast<std::int64_t>(status.st_ino), std::move(contents)};
  });

  bool changed = false;
  const auto log_change = [&](const std::string& name, const std::string* contents) {
    Event change = event;
    change.name = name;
    change.size = contents != nullptr ? std::ssize(*contents) : -1;
    if (contents != nullptr) change.data = *contents;
    log.add(change);
    changed = true;
  };
  for (const auto& [name, output] : outputs_) {
    if (!found.contains(name)) log_change(name, nullptr);
  }
  for (const auto& [name, output] : found) {
    // A new inode alone is no change: whether the numbers are used again is up to the file system.
    const auto before = outputs_.find(name);
    if (before == outputs_.end() || before->second.contents != output.contents) {
      log_change(name, &output.contents);
    }
  }
  outputs_ = std::move(found);
  return changed;
}

}  // namespace sim
