// Reads a file, whole or in pieces that end between records.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "kit/detail/descriptor.h"

namespace kit {

// Which file this is, and when it last changed. Writing to a file, or replacing it, gives another.
struct FileVersion {
  static FileVersion of(const struct stat& status);
  bool operator==(const FileVersion&) const = default;

  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t size = 0;
  std::int64_t changed_at = 0;  // In nanoseconds.
};

// An open regular file. Any number of threads may read it at once.
class InputFile {
 public:
  // Throws, naming the cause, if the file is missing, unreadable, a folder or a pipe.
  explicit InputFile(std::string name);

  const std::string& name() const { return name_; }
  std::uint64_t size() const { return version_.size; }
  const FileVersion& version() const { return version_; }  // As it was when it was opened.

  // Throws unless the file is that version now. Call it after reading.
  void require_version(const FileVersion& version) const;

  // Fills `into` with the `count` bytes at `offset`. Throws if they are not all there.
  void read(std::uint64_t offset, std::size_t count, char* into) const;

  // Some bytes of the file, and where they start.
  struct Piece {
    std::string_view bytes;
    std::uint64_t offset = 0;
  };

  // Returns the records that start in [begin, end), each whole. A record ends with any byte of
  // `split_after`, or with the file. So ranges that tile the file yield each record once, and
  // threads can take them in any order. The bytes live in `buffer`, which is best reused.
  Piece read_records(std::uint64_t begin, std::uint64_t end, std::string_view split_after,
                     std::string& buffer) const;

 private:
  std::string name_;
  Descriptor file_;
  FileVersion version_;
};

// Returns all the bytes of a file.
std::string read_file(const std::string& name);

}  // namespace kit
