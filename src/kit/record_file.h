// Files of key-value pairs, for a map task's output. Keys and values are any bytes (rule 7).
// A file has one or more partitions, and a reader reads one of them and skips the rest.
//
// The format, with each number a varint (varint.h):
//   "MRR1", the number of partitions
//   for each block: each partition's size in it, in bytes; then each partition's records
//   a block whose sizes are all 0, which tells a whole file from one that was cut between blocks
// A record is the key's length, the value's length, the key and the value.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kit/atomic_file.h"
#include "kit/input_file.h"

namespace kit {

// Writes through an AtomicFile: nothing appears at `path` before commit().
class RecordWriter {
 public:
  explicit RecordWriter(std::filesystem::path path, std::size_t partitions = 1);

  // Throws if the file has no such partition.
  void write(std::string_view key, std::string_view value, std::size_t partition = 0);
  void commit();

 private:
  void write_block();

  AtomicFile file_;
  std::vector<std::string> block_;  // Each partition's records.
  std::size_t block_size_ = 0;
};

// Views into a reader's buffer, valid until its next call to next(). Copy what you keep.
struct Record {
  std::string_view key;
  std::string_view value;
};

// Reads a partition once, in the order it was written, holding only a small part of it in memory:
//   kit::RecordReader reader(path);
//   while (auto record = reader.next()) use(record->key, record->value);
// Throws, naming the file, if it is missing, cut short, not a record file, or lacks the partition.
class RecordReader {
 public:
  explicit RecordReader(const std::filesystem::path& path, std::size_t partition = 0);

  // Returns the next record, or nothing once the whole file has been read and found complete.
  std::optional<Record> next();

 private:
  bool enter_block();
  std::string_view peek(std::uint64_t count);
  std::string_view take(std::uint64_t count);
  std::uint64_t take_number();
  [[noreturn]] void fail_as_damaged() const;

  InputFile file_;
  std::size_t partition_;
  std::uint64_t partitions_ = 0;
  std::uint64_t position_ = 0;  // Of the first byte not yet taken.
  std::uint64_t limit_;         // Of the first byte that may not be.
  std::uint64_t next_block_ = 0;
  std::string buffer_;
  std::uint64_t buffer_position_ = 0;
  bool finished_ = false;
};

}  // namespace kit
