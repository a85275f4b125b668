#include "runtime/folder.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/random.h>

#include <array>
#include <climits>
#include <cstdio>

#include "kit/error.h"

namespace kit {

Folder Folder::current() {
  Descriptor folder(::open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) fail_to("open", "the current folder");
  return Folder(std::move(folder));
}

void Folder::enter() const {
  if (fchdir(descriptor()) != 0) fail_to("enter", "the job's folder");
}

std::optional<Folder> Folder::find(const std::string& name) const {
  Descriptor folder = open(name, O_RDONLY | O_DIRECTORY);
  if (!folder) return std::nullopt;
  return Folder(std::move(folder));
}

Folder Folder::make(const std::string& name) const {
  if (mkdirat(descriptor(), name.c_str(), 0777) != 0 && errno != EEXIST) fail_to("create", name);
  Descriptor folder = open(name, O_RDONLY | O_DIRECTORY);
  if (!folder) fail_to("open", name);
  return Folder(std::move(folder));
}

Descriptor Folder::open(const std::string& name, int flags) const {
  return Descriptor(openat(descriptor(), name.c_str(), flags | O_CLOEXEC, 0666));
}

std::vector<std::string> Folder::names() const {
  std::vector<std::string> names;
  const Descriptor list = open(".", O_RDONLY | O_DIRECTORY);
  alignas(dirent64) std::array<char, 16 << 10> buffer;
  while (true) {
    const ssize_t size = list ? getdents64(list.get(), buffer.data(), buffer.size()) : -1;
    if (size < 0 && errno != ENOENT) fail_to("list", "a folder");  // A removed folder is empty.
    if (size <= 0) return names;
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&buffer[at]);
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
      at += entry->d_reclen;
    }
  }
}

mode_t Folder::type_of(const std::string& name) const {
  struct stat status{};
  if (fstatat(descriptor(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return 0;
  return status.st_mode & S_IFMT;
}

bool Folder::link(const std::string& name, const std::string& target) const {
  if (symlinkat(target.c_str(), descriptor(), name.c_str()) == 0) return true;
  if (errno == EPERM || errno == EOPNOTSUPP) {
    fail("this file system has no symbolic links: use another folder, or set MR_IN_PLACE=1");
  }
  if (errno != EEXIST) fail_to("make a link called", name);
  return false;
}

std::optional<std::string> Folder::read_link(const std::string& name) const {
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlinkat(descriptor(), name.c_str(), target.data(), target.size());
  if (size < 0) return std::nullopt;
  return std::string(target.data(), size);
}

void Folder::move(const std::string& name, const Folder& to, const std::string& new_name) const {
  if (renameat(descriptor(), name.c_str(), to.descriptor(), new_name.c_str()) != 0) {
    fail_to("move", name);
  }
}

void Folder::remove(const std::string& name) const {
  if (unlinkat(descriptor(), name.c_str(), 0) != 0) fail_to("remove", name);
}

bool Folder::remove_all(const std::string& name) const {
  if (unlinkat(descriptor(), name.c_str(), 0) == 0 || errno == ENOENT) return true;
  const Folder inner(open(name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  if (!inner.folder_) return false;
  // A worker that is still running can add a file after we have listed the folder.
  constexpr int most_tries = 20;
  for (int tries = 0; tries < most_tries; ++tries) {
    bool emptied = true;
    for (const std::string& entry : inner.names()) emptied &= inner.remove_all(entry);
    if (unlinkat(descriptor(), name.c_str(), AT_REMOVEDIR) == 0) return true;
    if (!emptied || errno != ENOTEMPTY) break;
  }
  return false;
}

std::string unique_name() {
  std::uint64_t bits = 0;
  if (getrandom(&bits, sizeof bits, 0) < 0) fail_to("get", "random bytes");
  return fmt::format("{:016x}", bits);
}

bool is_unique_name(std::string_view name) {
  return name.size() == 16 && name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

void lock_for_life(const Descriptor& file) { TEMP_FAILURE_RETRY(flock(file.get(), LOCK_EX)); }

Owner owner_of(const Descriptor& file) {
  if (!file) return Owner::dead;
  // A shared lock, so that two processes that ask at once do not take each other for the owner.
  if (flock(file.get(), LOCK_SH | LOCK_NB) == 0 || errno == ESTALE) return Owner::dead;
  return errno == EWOULDBLOCK ? Owner::alive : Owner::unknown;
}

}  // namespace kit
