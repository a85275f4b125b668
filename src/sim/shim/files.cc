// File operations. They are real, but each is a step first, and can be made to fail.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <map>

#include "sim/shim/process.h"

namespace sim {
namespace {

constexpr std::int64_t most_bytes = 128 << 20;
constexpr std::int64_t most_files = 10'000;

// A program that writes a line at a time would make thousands of steps that all show the same.
constexpr int most_steps_in_a_row = 64;

bool disk_full = false;  // Until the process next calls the app or the coordinator.
bool doomed = false;
int steps_in_a_row = 0;
std::int64_t bytes_written = 0;
std::int64_t files_made = 0;

// The names of the files that are open for writing.
std::map<int, std::string>& names() {
  static auto* const all = new std::map<int, std::string>;
  return *all;
}

int refuse(int error) {
  errno = error;
  return -1;
}

enum class Place { job, elsewhere, forbidden };

// Outside its own folder a job may read, and write only to devices, as in the sandbox.
Place place_of(std::string_view path) {
  const char* const home = simulating ? std::getenv("MRLAB_HOME") : nullptr;
  if (home == nullptr) return Place::elsewhere;
  if (!path.starts_with('/')) return Place::job;
  if (path.starts_with(home)) {
    return path.substr(std::strlen(home)).starts_with("/sockets/") ? Place::elsewhere : Place::job;
  }
  return path.starts_with("/dev/") && !path.starts_with("/dev/shm") ? Place::elsewhere
                                                                    : Place::forbidden;
}

// Takes the step before a change to a name. Returns false, with errno set, if that must fail.
bool may_change(Op op, const char* path, const char* source = "", bool is_link = false) {
  if (place_of(path) == Place::forbidden) return refuse(EROFS) == 0;
  if (place_of(path) == Place::elsewhere) return true;
  if (op != Op::create || steps_in_a_row < most_steps_in_a_row) step(op, path, is_link, source);
  return !(disk_full && op == Op::create) || refuse(ENOSPC) == 0;
}

void stamp(int file) { futimens(file, nullptr); }

int random_file() {
  char bytes[16 << 10];
  const int file = memfd_create("random", 0);
  system_call(SYS_pwrite64, file, bytes, getrandom(bytes, sizeof bytes, 0), 0);
  return file;
}

int open_file(int folder, const char* path, int flags, mode_t mode) {
  const std::string_view name = path;
  if (simulating && (name == "/dev/urandom" || name == "/dev/random")) return random_file();
  const bool writes = (flags & O_ACCMODE) != O_RDONLY || (flags & O_CREAT) != 0;
  const bool in_job = place_of(name) == Place::job;
  if (writes && !may_change(Op::create, path)) return -1;
  if (!writes && in_job && (flags & O_DIRECTORY) == 0) step(Op::read, path);
  const bool is_new = writes && in_job && faccessat(folder, path, F_OK, 0) != 0;
  if (is_new && ++files_made > most_files) give_up("limit", "10000 files");
  const int file = static_cast<int>(system_call(SYS_openat, folder, path, flags, mode));
  if (file < 0 || !simulating) return file;
  names().erase(file);
  if (writes && in_job) names()[file] = name;
  if (is_new) stamp(file);
  return file;
}

// `write(count)` writes that many of the `size` bytes.
ssize_t write_file(int file, std::size_t size, auto write) {
  struct stat status{};
  if (!simulating || size == 0 || !names().contains(file) || fstat(file, &status) != 0) {
    return write(size);
  }
  if (steps_in_a_row < most_steps_in_a_row) {
    step(Op::write, std::string(names()[file]), static_cast<std::int64_t>(status.st_ino));
  }
  if (disk_full) return refuse(ENOSPC);
  const ssize_t written = write(doomed ? size / 2 : size);
  if (doomed) std::raise(SIGKILL);
  bytes_written += written;
  if (bytes_written > most_bytes) give_up("limit", "128 MiB of files");
  if (written >= 0) stamp(file);
  return written;
}

int commit(const char* from, const char* to, bool is_link, auto call) {
  if (!may_change(Op::rename, to, from, is_link) || call() != 0) return -1;
  if (place_of(to) == Place::job) step(Op::renamed, to);
  return 0;
}

mode_t mode_argument(int flags, va_list arguments) {
  const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  return has_mode ? va_arg(arguments, mode_t) : 0;
}

}  // namespace

void note_step_for_files(Op op, Verdict verdict) {
  const bool writing = op == Op::create || op == Op::write;
  steps_in_a_row = writing ? steps_in_a_row + 1 : 0;
  if (op == Op::map || op == Op::call) disk_full = false;
  disk_full |= writing && verdict == Verdict::fail;
  doomed |= verdict == Verdict::doom;
}

SIM_EXPORT int openat(int folder, const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = mode_argument(flags, arguments);
  va_end(arguments);
  return open_file(folder, path, flags, mode);
}

SIM_EXPORT int open(const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const mode_t mode = mode_argument(flags, arguments);
  va_end(arguments);
  return open_file(AT_FDCWD, path, flags, mode);
}
SIM_EXPORT [[gnu::alias("open")]] int open64(const char* path, int flags, ...);

SIM_EXPORT int creat(const char* path, mode_t mode) {
  return open(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
}

SIM_EXPORT int close(int file) {
  if (simulating) names().erase(file);
  return static_cast<int>(system_call(SYS_close, file));
}

SIM_EXPORT ssize_t write(int file, const void* bytes, std::size_t size) {
  return write_file(file, size,
                    [&](auto count) { return system_call(SYS_write, file, bytes, count); });
}

SIM_EXPORT ssize_t pwrite(int file, const void* bytes, std::size_t size, off_t offset) {
  return write_file(file, size, [&](auto count) {
    return system_call(SYS_pwrite64, file, bytes, count, offset);
  });
}

SIM_EXPORT ssize_t writev(int file, const iovec* parts, int count) {
  std::string all;
  for (int at = 0; at < count; ++at)
    all.append(static_cast<char*>(parts[at].iov_base), parts[at].iov_len);
  return write(file, all.data(), all.size());
}

SIM_EXPORT ssize_t sendfile(int file, int source, off_t* offset, std::size_t size) noexcept {
  return write_file(file, size, [&](auto count) {
    return system_call(SYS_sendfile, file, source, offset, count);
  });
}

// Those who copy files then fall back on sendfile or write.
SIM_EXPORT ssize_t copy_file_range(int, off64_t*, int, off64_t*, std::size_t, unsigned) {
  return refuse(EXDEV);
}

SIM_EXPORT int futimens(int file, const timespec times[2]) noexcept {
  const timespec both[] = {wall_time(), wall_time()};
  return static_cast<int>(system_call(SYS_utimensat, file, nullptr, times ? times : both, 0));
}

SIM_EXPORT int renameat2(int from_folder, const char* from, int to_folder, const char* to,
                         unsigned flags) noexcept {
  return commit(from, to, false, [&] {
    return system_call(SYS_renameat2, from_folder, from, to_folder, to, flags);
  });
}
SIM_EXPORT int renameat(int from_folder, const char* from, int to_folder, const char* to) noexcept {
  return renameat2(from_folder, from, to_folder, to, 0);
}
SIM_EXPORT int rename(const char* from, const char* to) noexcept {
  return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}

SIM_EXPORT int linkat(int from_folder, const char* from, int to_folder, const char* to,
                      int flags) noexcept {
  return commit(from, to, true,
                [&] { return system_call(SYS_linkat, from_folder, from, to_folder, to, flags); });
}
SIM_EXPORT int link(const char* from, const char* to) noexcept {
  return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

SIM_EXPORT int unlinkat(int folder, const char* path, int flags) noexcept {
  if (!may_change(Op::remove, path)) return -1;
  return static_cast<int>(system_call(SYS_unlinkat, folder, path, flags));
}
SIM_EXPORT int unlink(const char* path) noexcept { return unlinkat(AT_FDCWD, path, 0); }
SIM_EXPORT int rmdir(const char* path) noexcept { return unlinkat(AT_FDCWD, path, AT_REMOVEDIR); }
SIM_EXPORT int remove(const char* path) noexcept {
  const int result = unlink(path);
  return result != 0 && errno == EISDIR ? rmdir(path) : result;
}

SIM_EXPORT int mkdir(const char* path, mode_t mode) noexcept {
  if (!may_change(Op::mkdir, path)) return -1;
  return static_cast<int>(system_call(SYS_mkdirat, AT_FDCWD, path, mode));
}

}  // namespace sim
