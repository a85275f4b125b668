// What the libFuzzer targets share. A parser may refuse its input with a std::runtime_error. Any
// other exception, a failed check, a sanitizer's report or a hang is a finding.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

#include "kit/detail/descriptor.h"
#include "kit/error.h"

namespace kit::fuzzing {

inline void check(bool holds) {
  if (!holds) std::abort();
}

// Returns whether `parse` accepted its input.
inline bool accepts(auto parse) {
  try {
    parse();
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

// Returns the name of a file in memory, which holds `bytes` until the next call.
inline std::string as_file(std::string_view bytes) {
  static const Descriptor file(memfd_create("input", 0));
  check(ftruncate(file.get(), 0) == 0);
  check(pwrite(file.get(), bytes.data(), bytes.size(), 0) == std::ssize(bytes));
  return fmt::format("/proc/self/fd/{}", file.get());
}

}  // namespace kit::fuzzing

#define FUZZ_TARGET(function)                                                         \
  extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) { \
    function({reinterpret_cast<const char*>(data), size});                            \
    return 0;                                                                         \
  }
