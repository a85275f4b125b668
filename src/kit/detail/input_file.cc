#include "kit/input_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "kit/error.h"

namespace kit {
namespace {

// Like find_first_of, which would call memchr for every byte of a long record.
std::size_t find_any(std::string_view text, std::size_t from, std::string_view bytes) {
  std::array<bool, 256> wanted{};
  for (const unsigned char byte : bytes) wanted[byte] = true;
  for (std::size_t at = from; at < text.size(); ++at) {
    if (wanted[static_cast<unsigned char>(text[at])]) return at;
  }
  return std::string_view::npos;
}

}  // namespace

// The time is ctime and not mtime, which a program such as `cp -p` can set back.
FileVersion FileVersion::of(const struct stat& status) {
  return {status.st_dev, status.st_ino, static_cast<std::uint64_t>(status.st_size),
          status.st_ctim.tv_sec * std::int64_t{1'000'000'000} + status.st_ctim.tv_nsec};
}

// O_NONBLOCK, or opening a named pipe would wait for a writer before we could refuse it.
InputFile::InputFile(std::string name)
    : name_(std::move(name)), file_(open(name_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (!file_ || fstat(file_.get(), &status) != 0) fail_to("read", name_);
  if (S_ISDIR(status.st_mode)) fail("cannot read {}: it is a folder; name the files in it", name_);
  version_ = FileVersion::of(status);
  char byte = 0;
  // The files in /proc claim to be regular and empty.
  if (!S_ISREG(status.st_mode) || (size() == 0 && pread(file_.get(), &byte, 1, 0) > 0)) {
    fail("cannot read {}: it is a pipe or a device; save its contents to a file", name_);
  }
}

void InputFile::require_version(const FileVersion& version) const {
  struct stat status{};
  if (fstat(file_.get(), &status) != 0) fail_to("read", name_);
  if (FileVersion::of(status) != version) fail("{} changed while it was being read", name_);
}

void InputFile::read(std::uint64_t offset, std::size_t count, char* into) const {
  for (std::size_t done = 0; done < count;) {
    const ssize_t got = pread(file_.get(), into + done, count - done, off_t(offset + done));
    if (got == 0) fail("cannot read {}: it became shorter while it was being read", name_);
    if (got < 0 && errno != EINTR) fail_to("read", name_);
    if (got > 0) done += got;
  }
}

InputFile::Piece InputFile::read_records(std::uint64_t begin, std::uint64_t end,
                                         std::string_view split_after, std::string& buffer) const {
  end = std::min(end, size());
  if (begin >= end) return {{}, begin};

  // Whether a record starts at `begin` depends on the byte before it.
  const std::uint64_t origin = begin == 0 ? 0 : begin - 1;
  std::string_view loaded;
  const auto load_up_to = [&](std::uint64_t limit) {
    const std::size_t count = std::min(limit, size()) - origin;
    if (buffer.size() < count) buffer.resize(count);
    read(origin + loaded.size(), count - loaded.size(), buffer.data() + loaded.size());
    loaded = {buffer.data(), count};
  };
  std::uint64_t overrun = 256;  // Nearly always enough to finish the last record.
  load_up_to(end + overrun);

  const std::size_t last = end - 1 - origin;
  std::size_t start = 0;
  if (begin > 0) {
    const std::size_t cut = find_any(loaded.substr(0, last), 0, split_after);
    if (cut == std::string_view::npos) return {{}, begin};
    start = cut + 1;
  }

  std::size_t cut = find_any(loaded, last, split_after);
  while (cut == std::string_view::npos && origin + loaded.size() < size()) {
    const std::size_t searched = loaded.size();
    overrun *= 4;
    load_up_to(end + overrun);
    cut = find_any(loaded, searched, split_after);
  }
  const std::size_t stop = cut == std::string_view::npos ? loaded.size() : cut + 1;
  return {loaded.substr(start, stop - start), origin + start};
}

std::string read_file(const std::string& name) {
  const InputFile file(name);
  std::string contents(file.size(), '\0');
  file.read(0, contents.size(), contents.data());
  return contents;
}

}  // namespace kit
