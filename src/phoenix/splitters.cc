#include "phoenix/splitters.h"

#include "kit/error.h"

namespace phoenix {

Text::Text(std::string_view text, std::string split_after)
    : text_(text), split_after_(std::move(split_after)) {}

std::size_t Text::split(std::size_t chunk_bytes) {
  pieces_.clear();
  for (std::string_view rest = text_; !rest.empty(); rest.remove_prefix(pieces_.back().size())) {
    const std::size_t cut = rest.find_first_of(split_after_, chunk_bytes - 1);
    pieces_.push_back(cut == std::string_view::npos ? rest : rest.substr(0, cut + 1));
  }
  return pieces_.size();
}

TextFiles::TextFiles(std::vector<std::string> names, std::string split_after)
    : names_(std::move(names)), split_after_(std::move(split_after)) {}

// Nothing is read here: each task finds the edges of its own records.
std::size_t TextFiles::split(std::size_t chunk_bytes) {
  versions_.clear();
  parts_.clear();
  for (std::size_t file = 0; file < names_.size(); ++file) {
    const std::uint64_t size = versions_.emplace_back(kit::InputFile(names_[file]).version()).size;
    const Indices parts(size, split_after_.empty() ? size : chunk_bytes);
    for (std::size_t part = 0; part == 0 || part < parts.tasks(); ++part) {
      parts_.push_back({file, parts.range(part)});
    }
  }
  return parts_.size();
}

FileChunk TextFiles::chunk(std::size_t task, std::string& buffer) const {
  const auto& [number, bytes] = parts_[task];
  const kit::InputFile file(names_[number]);  // Opened anew, as there may be too many to keep open.
  const auto piece = file.read_records(bytes.begin, bytes.end, split_after_, buffer);
  file.require_version(versions_[number]);
  return {piece.bytes, piece.offset, number, names_[number]};
}

FileRecords::FileRecords(const kit::InputFile& file, std::uint64_t offset, std::uint64_t count,
                         std::size_t record_bytes)
    : file_(&file), offset_(offset), count_(count), record_bytes_(record_bytes) {
  if (record_bytes == 0) throw std::invalid_argument("a record needs at least one byte");
  if (offset > file.size() || count > (file.size() - offset) / record_bytes) {
    kit::fail("{} is cut short: its {} bytes cannot hold {} records of {} bytes from byte {}",
              file.name(), file.size(), count, record_bytes, offset);
  }
}

std::size_t FileRecords::split(std::size_t chunk_bytes) {
  parts_ = Indices(count_, chunk_bytes / record_bytes_);
  return parts_.tasks();
}

std::string_view FileRecords::chunk(std::size_t task, std::string& buffer) const {
  const Range records = parts_.range(task);
  const std::uint64_t offset = offset_ + records.begin * record_bytes_;
  const std::size_t size = records.size() * record_bytes_;
  // The kernel copies fastest between addresses that lie alike within a cache line.
  constexpr std::size_t line = 64;
  buffer.resize(size + line);
  char* const into =
      buffer.data() + (offset - reinterpret_cast<std::uintptr_t>(buffer.data())) % line;
  file_->read(offset, size, into);
  file_->require_version(file_->version());
  return {into, size};
}

}  // namespace phoenix
