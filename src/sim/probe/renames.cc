// With the probe in LD_PRELOAD, these stand in front of the C library's ways to commit a file, so
// that the grader can stop a worker just before and just after.
#include <dlfcn.h>

#include "sim/probe/link.h"

namespace {

template <class... Args>
int commit(const char* function, const char* target, Args... args) {
  auto* real = reinterpret_cast<int (*)(Args...)>(dlsym(RTLD_NEXT, function));
  probe::stop_at("rename", target);
  const int result = real(args...);
  if (result == 0) probe::stop_at("renamed", target);
  return result;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int rename(const char* from, const char* to) noexcept { return commit("rename", to, from, to); }

int renameat(int from_folder, const char* from, int to_folder, const char* to) noexcept {
  return commit("renameat", to, from_folder, from, to_folder, to);
}

int renameat2(int from_folder, const char* from, int to_folder, const char* to,
              unsigned flags) noexcept {
  return commit("renameat2", to, from_folder, from, to_folder, to, flags);
}

int link(const char* from, const char* to) noexcept { return commit("link", to, from, to); }

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
  return commit("linkat", to, from_folder, from, to_folder, to, flags);
}
}
#pragma GCC visibility pop
