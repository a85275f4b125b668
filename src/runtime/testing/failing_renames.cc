// For LD_PRELOAD. Rename number FAIL_AT raises FAIL_SIGNAL first, or fails if that is 0.
#include <dlfcn.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <string>

namespace {

int setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoi(value) : 0;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int renameat(int from_folder, const char* from,
                                                       int to_folder, const char* to) noexcept {
  static int count = 0;
  if (++count == setting("FAIL_AT")) {
    if (setting("FAIL_SIGNAL") == 0) {
      errno = EIO;
      return -1;
    }
    kill(getpid(), setting("FAIL_SIGNAL"));
  }
  auto* real = reinterpret_cast<decltype(&renameat)>(dlsym(RTLD_NEXT, "renameat"));
  return real(from_folder, from, to_folder, to);
}
