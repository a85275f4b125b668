// Streams. The C library's own would open and write files without passing through files.cc.
// std::ofstream and std::ifstream open their files here too.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "sim/shim/process.h"

namespace sim {
namespace {

int file_of(void* cookie) { return static_cast<int>(reinterpret_cast<std::intptr_t>(cookie)); }

constexpr cookie_io_functions_t through_our_functions{
    .read = [](void* file, char* bytes,
               std::size_t size) { return read(file_of(file), bytes, size); },
    .write =
        [](void* file, const char* bytes, std::size_t size) {
          return std::max<ssize_t>(write(file_of(file), bytes, size), 0);
        },
    .seek =
        [](void* file, off64_t* offset, int whence) {
          return (*offset = lseek(file_of(file), *offset, whence)) < 0 ? -1 : 0;
        },
    .close = [](void* file) { return close(file_of(file)); },
};

int flags_of(std::string_view mode) {
  const auto has = [&](char letter) { return mode.find(letter) != std::string_view::npos; };
  int flags = has('+') ? O_RDWR : has('r') ? O_RDONLY : O_WRONLY;
  if (has('w')) flags |= O_CREAT | O_TRUNC;
  if (has('a')) flags |= O_CREAT | O_APPEND;
  if (has('x')) flags |= O_EXCL;
  return flags;
}

}  // namespace

SIM_EXPORT FILE* fdopen(int file, const char* mode) noexcept {
  void* cookie = reinterpret_cast<void*>(std::intptr_t{file});  // NOLINT(performance-no-int-to-ptr)
  FILE* stream = fopencookie(cookie, mode, through_our_functions);
  if (stream != nullptr) stream->_fileno = file;  // For fileno, which libstdc++ relies on.
  return stream;
}

SIM_EXPORT FILE* fopen(const char* path, const char* mode) {
  const int file = open(path, flags_of(mode), 0666);
  return file < 0 ? nullptr : fdopen(file, mode);
}

SIM_EXPORT FILE* fopen64(const char* path, const char* mode) { return fopen(path, mode); }

}  // namespace sim
