// A file that appears whole or not at all (rules 8 and 9).
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

#include "kit/detail/descriptor.h"

namespace kit {

// Writes to a hidden temporary with a name of its own, then renames that to the target. The
// temporary is beside the target because a rename cannot cross file systems. Any number of
// processes may write one target at once: the last to commit wins.
//
// Every method throws std::system_error if the system refuses, as on a full disk. Nothing is synced
// to the disk: this protects against the death of a process, not against a power cut.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path target);
  AtomicFile(AtomicFile&& other) noexcept;

  // Without a commit, removes the temporary and leaves the target as it was.
  ~AtomicFile();

  // Appends bytes, through a buffer: write(text), or write({key, " ", value, "\n"}).
  void write(std::string_view bytes);
  void write(std::initializer_list<std::string_view> parts);

  // Puts the file in the target's place. Call it once, last.
  void commit();

 private:
  void write_through(std::string_view bytes);

  std::filesystem::path target_;
  std::filesystem::path temporary_;  // Empty once there is nothing to remove.
  Descriptor file_;                  // Closed after a commit, and after a failed write.
  std::string buffer_;
};

}  // namespace kit
