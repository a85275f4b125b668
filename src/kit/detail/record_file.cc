#include "kit/record_file.h"

#include <algorithm>
#include <utility>

#include "kit/detail/varint.h"
#include "kit/error.h"

namespace kit {
namespace {

constexpr std::string_view magic = "MRR1";
constexpr std::uint64_t block_size_per_partition = 64 << 10;
constexpr std::uint64_t read_ahead = 16 << 10;

}  // namespace

RecordWriter::RecordWriter(std::filesystem::path path, std::size_t partitions)
    : file_(std::move(path)), block_(partitions) {
  std::string header(magic);
  append_varint(header, partitions);
  file_.write(header);
}

void RecordWriter::write(std::string_view key, std::string_view value, std::size_t partition) {
  if (partition >= block_.size()) {
    fail("cannot write to partition {} of a file that has {}", partition, block_.size());
  }
  std::string& records = block_[partition];
  const std::size_t before = records.size();
  append_varint(records, key.size());
  append_varint(records, value.size());
  (records += key) += value;
  block_size_ += records.size() - before;
  if (block_size_ >= block_size_per_partition * block_.size()) write_block();
}

void RecordWriter::commit() {
  if (block_size_ > 0) write_block();
  write_block();  // The empty one that ends the file.
  file_.commit();
  block_.clear();  // So that a later write throws.
}

void RecordWriter::write_block() {
  std::string sizes;
  for (const std::string& records : block_) append_varint(sizes, records.size());
  file_.write(sizes);
  for (std::string& records : block_) file_.write(std::exchange(records, {}));
  block_size_ = 0;
}

RecordReader::RecordReader(const std::filesystem::path& path, std::size_t partition)
    : file_(path), partition_(partition), limit_(file_.size()) {
  if (take(magic.size()) != magic) fail("{} is not a record file", file_.name());
  partitions_ = take_number();
  if (partition >= partitions_) {
    fail("cannot read partition {} of {}: it has {}", partition, file_.name(), partitions_);
  }
  limit_ = next_block_ = position_;
}

std::optional<Record> RecordReader::next() {
  while (position_ == limit_) {
    finished_ = finished_ || !enter_block();
    if (finished_) return std::nullopt;
  }
  const std::uint64_t key_size = take_number();
  const std::uint64_t value_size = take_number();
  if (std::max(key_size, value_size) > limit_) fail_as_damaged();  // Their sum could overflow.
  const std::string_view both = take(key_size + value_size);
  return Record{both.substr(0, key_size), both.substr(key_size)};
}

// Moves to our partition's records in the next block. Returns false if that block ends the file.
bool RecordReader::enter_block() {
  position_ = next_block_;
  limit_ = file_.size();
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t total = 0;
  for (std::uint64_t partition = 0; partition < partitions_; ++partition) {
    const std::uint64_t size = take_number();
    if (size > limit_ || total + size > limit_ - position_) fail_as_damaged();
    if (partition == partition_) {
      start = total;
      end = total + size;
    }
    total += size;
  }
  if (total == 0 && position_ != file_.size()) fail_as_damaged();
  next_block_ = position_ + total;
  limit_ = position_ + end;
  position_ += start;
  return total > 0;
}

// Returns the next `count` bytes, or as many as there are before the limit.
std::string_view RecordReader::peek(std::uint64_t count) {
  count = std::min(count, limit_ - position_);
  if (position_ + count > buffer_position_ + buffer_.size()) {
    buffer_position_ = position_;
    buffer_.resize(std::min(std::max(count, read_ahead), file_.size() - position_));
    file_.read(position_, buffer_.size(), buffer_.data());
  }
  return {buffer_.data() + (position_ - buffer_position_), count};
}

std::string_view RecordReader::take(std::uint64_t count) {
  if (count > limit_ - position_) fail_as_damaged();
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
  fail("{} is cut short or damaged at byte {}", file_.name(), position_);
}

}  // namespace kit
