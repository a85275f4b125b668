#include "kit/atomic_file.h"

#include <fcntl.h>
#include <sys/random.h>

#include <cstdint>
#include <cstdio>

#include "kit/error.h"

namespace kit {
namespace {

constexpr std::size_t buffer_size = 64 << 10;

// Random, since process ids repeat across containers and hosts that share a folder.
std::string temporary_name() {
  std::uint64_t bits = 0;
  if (getrandom(&bits, sizeof bits, 0) < 0) fail_to("get", "random bytes");
  return fmt::format(".mr-partial-{:016x}", bits);
}

}  // namespace

AtomicFile::AtomicFile(std::filesystem::path target)
    : target_(std::move(target)),
      temporary_(target_.parent_path() / temporary_name()),
      file_(open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)) {
  if (!file_) fail_to("create", target_.native());
}

AtomicFile::AtomicFile(AtomicFile&& other) noexcept
    : target_(std::move(other.target_)),
      temporary_(std::exchange(other.temporary_, {})),
      file_(std::move(other.file_)),
      buffer_(std::move(other.buffer_)) {}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  if (!file_) fail("cannot write {}: it was committed, or a write failed", target_.native());
  if (buffer_.size() + bytes.size() < buffer_size) {
    buffer_ += bytes;
    return;
  }
  write_through(buffer_);
  write_through(bytes);
  buffer_.clear();
}

void AtomicFile::write(std::initializer_list<std::string_view> parts) {
  for (const std::string_view part : parts) write(part);
}

void AtomicFile::commit() {
  if (!file_) fail("cannot commit {}: it was committed, or a write failed", target_.native());
  write_through(buffer_);
  // A network file system may report a failed write only now.
  if (close(file_.release()) != 0) fail_to("write", target_.native());
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_to("replace", target_.native());
  temporary_.clear();
}

void AtomicFile::write_through(std::string_view bytes) {
  // If this throws, the file closes, so that a file with a gap can never be committed.
  Descriptor file = std::move(file_);
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_to("write", target_.native());
    if (written > 0) bytes.remove_prefix(written);
  }
  file_ = std::move(file);
}

}  // namespace kit
