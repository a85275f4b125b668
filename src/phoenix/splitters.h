// Splitters cut an input into chunks, one for each map task. Where they cut depends on the input
// and the chunk size, and never on the number of threads.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kit/input_file.h"

namespace phoenix {

// split is called once, and returns the number of chunks. chunk is then called from many threads,
// and may keep its bytes in `buffer`, which is that thread's own.
// A splitter may also have `const void* locate(std::size_t task) const`, which gives an address in
// the task's memory. With pinned threads, the task then goes to a thread near that memory.
template <class S>
concept Splitter = requires(S& splitter, std::size_t number, std::string& buffer) {
  { splitter.split(/*chunk_bytes=*/number) } -> std::convertible_to<std::size_t>;
  std::as_const(splitter).chunk(/*task=*/number, buffer);
};

struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t size() const { return end - begin; }
};

// The numbers below `count`, in Ranges of `per_task`.
class Indices {
 public:
  Indices(std::size_t count, std::size_t per_task)
      : count_(count), per_task_(std::max<std::size_t>(per_task, 1)) {}
  std::size_t tasks() const { return count_ == 0 ? 0 : (count_ - 1) / per_task_ + 1; }
  Range range(std::size_t task) const {
    const std::size_t begin = task * per_task_;
    return {begin, begin + std::min(per_task_, count_ - begin)};
  }

  std::size_t split(std::size_t /*chunk_bytes*/) const { return tasks(); }
  Range chunk(std::size_t task, std::string& /*buffer*/) const { return range(task); }

 private:
  std::size_t count_;
  std::size_t per_task_;
};

// An array in memory, as std::span<const T>. It must outlive the job.
template <class T>
class Array {
 public:
  explicit Array(std::span<const T> items) : items_(items) {}
  std::size_t split(std::size_t chunk_bytes) {
    parts_ = Indices(items_.size(), chunk_bytes / sizeof(T));
    return parts_.tasks();
  }
  std::span<const T> chunk(std::size_t task, std::string& /*buffer*/) const {
    return items_.subspan(parts_.range(task).begin, parts_.range(task).size());
  }
  const void* locate(std::size_t task) const { return &items_[parts_.range(task).begin]; }

 private:
  std::span<const T> items_;
  Indices parts_{0, 1};
};

template <std::ranges::contiguous_range Items>
Array(const Items&) -> Array<std::ranges::range_value_t<Items>>;

// Text in memory, as std::string_view, cut only after a byte of `split_after`.
class Text {
 public:
  Text(std::string_view text, std::string split_after);
  std::size_t split(std::size_t chunk_bytes);
  std::string_view chunk(std::size_t task, std::string& /*buffer*/) const { return pieces_[task]; }
  const void* locate(std::size_t task) const { return pieces_[task].data(); }

 private:
  std::string_view text_;
  std::string split_after_;
  std::vector<std::string_view> pieces_;
};

// A part of a file. The bytes last only for the call to map. There may be none.
struct FileChunk {
  std::string_view bytes;
  std::uint64_t offset = 0;  // In the file.
  std::size_t file = 0;      // Its place in the list.
  std::string_view name;
};

// Files, as FileChunks, cut only after a byte of `split_after`; with no such bytes, each stays
// whole. Each thread reads into one small buffer, so the files need not fit in memory.
// The job fails if a file changes between the split and the last read.
class TextFiles {
 public:
  TextFiles(std::vector<std::string> names, std::string split_after);
  std::size_t split(std::size_t chunk_bytes);
  FileChunk chunk(std::size_t task, std::string& buffer) const;

 private:
  struct Part {
    std::size_t file;
    Range bytes;
  };

  std::vector<std::string> names_;
  std::string split_after_;
  std::vector<kit::FileVersion> versions_;
  std::vector<Part> parts_;
};

// `count` records of `record_bytes` each, from `offset` in a file that must outlive the job.
// A chunk is a std::string_view of whole records.
class FileRecords {
 public:
  FileRecords(const kit::InputFile& file, std::uint64_t offset, std::uint64_t count,
              std::size_t record_bytes);
  std::size_t split(std::size_t chunk_bytes);
  std::string_view chunk(std::size_t task, std::string& buffer) const;

 private:
  const kit::InputFile* file_;
  std::uint64_t offset_;
  std::uint64_t count_;
  std::size_t record_bytes_;
  Indices parts_{0, 1};
};

}  // namespace phoenix
