// Everything that would differ from one real run to the next comes from the process's dice.
#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <map>
#include <vector>

#include "sim/shim/process.h"

namespace sim {
namespace {

// Fills in the six X's of a temporary's name, until `create` finds that the name is new.
int with_new_name(char* name, int suffix, auto create) {
  constexpr std::string_view letters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  const std::string_view stem(name, std::max<long>(long(std::strlen(name)) - suffix, 0));
  errno = EINVAL;
  if (!stem.ends_with("XXXXXX")) return -1;
  while (true) {
    std::generate_n(name + stem.size() - 6, 6, [&] { return letters[dice.below(letters.size())]; });
    if (const int result = create(); result >= 0 || errno != EEXIST) return result;
  }
}

// The entries of each open folder that have not been handed out, and then the one that just was.
std::map<DIR*, std::vector<dirent>>& listings() {
  static auto* const all = new std::map<DIR*, std::vector<dirent>>;
  return *all;
}

// A program may list a folder in a loop, so only a listing after a pause is a step.
void note_listing() {
  static Nanos listed_at = -second;
  if (simulating && now() - std::exchange(listed_at, now()) >= second) step(Op::list);
}

std::vector<dirent> shuffled_entries(DIR* folder) {
  std::vector<dirent> entries;
  while (const dirent* entry = SIM_CALL_REAL(readdir, folder)) {
    std::memcpy(&entries.emplace_back(), entry,
                std::min<std::size_t>(entry->d_reclen, sizeof *entry));
  }
  std::sort(entries.begin(), entries.end(),
            [](const dirent& a, const dirent& b) { return std::strcmp(a.d_name, b.d_name) < 0; });
  for (std::size_t at = 1; at < entries.size(); ++at) {
    std::swap(entries[at], entries[dice.below(at + 1)]);
  }
  return entries;
}

}  // namespace

SIM_EXPORT ssize_t getrandom(void* buffer, std::size_t size, unsigned /*flags*/) {
  std::generate_n(static_cast<char*>(buffer), size, [] { return static_cast<char>(dice.roll()); });
  return static_cast<ssize_t>(size);
}

SIM_EXPORT int getentropy(void* buffer, std::size_t size) {
  return getrandom(buffer, size, 0) < 0 ? -1 : 0;
}

SIM_EXPORT std::uint32_t arc4random() noexcept { return dice.roll(); }

// std::random_device would ask the processor.
SIM_EXPORT unsigned random_device_value(void* device) asm("_ZNSt13random_device9_M_getvalEv");
unsigned random_device_value(void* /*device*/) { return dice.roll(); }

// Above the highest id that Linux gives out, so that it is never that of a real process.
SIM_EXPORT pid_t getpid() noexcept {
  return simulating ? 5'000'000 + process_number : static_cast<pid_t>(system_call(SYS_getpid));
}

SIM_EXPORT pid_t gettid() noexcept { return getpid(); }

SIM_EXPORT int kill(pid_t process, int number) noexcept {
  if (process != getpid()) give_up("unsupported", "kill");
  return std::raise(number);
}

SIM_EXPORT int mkostemps(char* name, int suffix, int flags) {
  flags = (flags & ~O_ACCMODE) | O_RDWR | O_CREAT | O_EXCL;
  return with_new_name(name, suffix, [&] { return open(name, flags, 0600); });
}
SIM_EXPORT int mkostemp(char* name, int flags) { return mkostemps(name, 0, flags); }
SIM_EXPORT int mkstemps(char* name, int suffix) { return mkostemps(name, suffix, 0); }
SIM_EXPORT int mkstemp(char* name) { return mkostemps(name, 0, 0); }
SIM_EXPORT char* mkdtemp(char* name) noexcept {
  return with_new_name(name, 0, [&] { return mkdir(name, 0700); }) == 0 ? name : nullptr;
}

// The order of a folder's entries depends on the file system.
SIM_EXPORT dirent* readdir(DIR* folder) {
  const int saved_errno = errno;
  const auto [listing, is_new] = listings().try_emplace(folder);
  std::vector<dirent>& entries = listing->second;
  if (is_new) {
    note_listing();
    entries = shuffled_entries(folder);
  } else if (!entries.empty()) {
    entries.pop_back();
  }
  errno = saved_errno;
  return entries.empty() ? nullptr : &entries.back();
}

// This one sorts by itself.
SIM_EXPORT int glob(const char* pattern, int flags, int (*on_error)(const char*, int),
                    glob_t* found) noexcept {
  note_listing();
  return SIM_CALL_REAL(glob, pattern, flags, on_error, found);
}

SIM_EXPORT void rewinddir(DIR* folder) noexcept {
  listings().erase(folder);
  SIM_CALL_REAL(rewinddir, folder);
}

SIM_EXPORT int closedir(DIR* folder) {
  listings().erase(folder);
  return SIM_CALL_REAL(closedir, folder);
}

}  // namespace sim
