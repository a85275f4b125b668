// Marks code that is yours to write.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace kit {

// Prints `what` and where the call stands, then ends the process with status 3.
// It does not throw, because a catch block on the way could hide it.
[[noreturn]] inline void todo(const char* what, const char* file = __builtin_FILE(),
                              int line = __builtin_LINE()) {
  std::fprintf(stderr, "not written yet: %s (%s:%d)\n", what, file, line);
  std::fflush(nullptr);
  std::_Exit(3);
}

}  // namespace kit
