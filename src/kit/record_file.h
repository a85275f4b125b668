// Files of key-value pairs, for a map task's output. Keys and values are any bytes (rule 7).
//
// The format, with each number a varint (varint.h):
//   "MRR1"
//   for each record: the key's length + 1, the value's length, the key, the value
//   0, the number of records
// The last line is what tells a whole file from one that was cut between two records.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "kit/atomic_file.h"
#include "kit/input_file.h"

namespace kit {

// Writes through an AtomicFile: nothing appears at `path` before commit().
class RecordWriter {
 public:
  explicit RecordWriter(std::filesystem::path path);
  void write(std::string_view key, std::string_view value);
  void commit();

 private:
  AtomicFile file_;
  std::uint64_t records_ = 0;
};

// Views into a reader's buffer, valid until its next call to next(). Copy what you keep.
struct Record {
  std::string_view key;
  std::string_view value;
};

// Reads a file once, in the order it was written, holding only a small part of it in memory:
//   kit::RecordReader reader(path);
//   while (auto record = reader.next()) use(record->key, record->value);
// Throws, naming the file, if it is missing, cut short, or not a record file.
class RecordReader {
 public:
  explicit RecordReader(const std::filesystem::path& path);

  // Returns the next record, or nothing once the whole file has been read and found complete.
  std::optional<Record> next();

 private:
  std::string_view peek(std::uint64_t count);
  std::string_view take(std::uint64_t count);
  std::uint64_t take_number();
  [[noreturn]] void fail_as_damaged() const;

  InputFile file_;
  std::uint64_t position_ = 0;  // Of the first byte not yet taken.
  std::string buffer_;
  std::uint64_t buffer_position_ = 0;
  std::uint64_t records_ = 0;
  bool finished_ = false;
};

}  // namespace kit
