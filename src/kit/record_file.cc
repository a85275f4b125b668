#include "kit/record_file.h"

#include <algorithm>

#include "kit/error.h"
#include "kit/varint.h"

namespace kit {
namespace {

constexpr std::string_view magic = "MRR1";
constexpr std::uint64_t read_ahead = 64 << 10;

std::string two_varints(std::uint64_t first, std::uint64_t second) {
  std::string bytes;
  append_varint(bytes, first);
  append_varint(bytes, second);
  return bytes;
}

}  // namespace

RecordWriter::RecordWriter(std::filesystem::path path) : file_(std::move(path)) {
  file_.write(magic);
}

void RecordWriter::write(std::string_view key, std::string_view value) {
  file_.write({two_varints(key.size() + 1, value.size()), key, value});
  ++records_;
}

void RecordWriter::commit() {
  file_.write(two_varints(0, records_));
  file_.commit();
}

RecordReader::RecordReader(const std::filesystem::path& path) : file_(path) {
  if (take(magic.size()) != magic) fail("{} is not a record file", file_.name());
}

std::optional<Record> RecordReader::next() {
  if (finished_) return std::nullopt;
  const std::uint64_t first = take_number();
  const std::uint64_t second = take_number();
  if (first == 0) {
    if (second != records_ || position_ != file_.size()) fail_as_damaged();
    finished_ = true;
    return std::nullopt;
  }
  if (std::max(first, second) > file_.size()) fail_as_damaged();  // Their sum could overflow.
  const std::uint64_t key_size = first - 1;
  const std::string_view both = take(key_size + second);
  ++records_;
  return Record{both.substr(0, key_size), both.substr(key_size)};
}

// Returns the next `count` bytes, or as many as the file still has.
std::string_view RecordReader::peek(std::uint64_t count) {
  const std::uint64_t left = file_.size() - position_;
  count = std::min(count, left);
  if (position_ + count > buffer_position_ + buffer_.size()) {
    buffer_position_ = position_;
    buffer_.resize(std::min(std::max(count, read_ahead), left));
    file_.read(position_, buffer_.size(), buffer_.data());
  }
  return {buffer_.data() + (position_ - buffer_position_), count};
}

std::string_view RecordReader::take(std::uint64_t count) {
  if (count > file_.size() - position_) fail_as_damaged();
  const std::string_view bytes = peek(count);
  position_ += count;
  return bytes;
}

std::uint64_t RecordReader::take_number() {
  const std::string_view bytes = peek(longest_varint);
  std::string_view rest = bytes;
  const auto number = take_varint(rest);
  if (!number) fail_as_damaged();
  position_ += bytes.size() - rest.size();
  return *number;
}

void RecordReader::fail_as_damaged() const {
  fail("{} is cut short or damaged after {} records", file_.name(), records_);
}

}  // namespace kit
