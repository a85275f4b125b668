#include "runtime/streaming.h"

#include <charconv>

#include "kit/error.h"
#include "kit/groups.h"
#include "kit/map_file.h"

namespace kit {
namespace {

void append_escaped(std::string& line, std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  for (const unsigned char byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '\\') {
      line += static_cast<char>(byte);
    } else {
      line += {'\\', 'x', digits[byte >> 4], digits[byte & 15]};
    }
  }
}

// The pairs on a stream, as the values of one key after another.
class SortedLines final : public Values {
 public:
  explicit SortedLines(std::istream& input) : input_(input) { read_line(); }

  // Skips what reduce left unread. Returns false at the end of the stream.
  bool next_key() {
    while (next_run().times > 0) continue;
    if (at_end_) return false;
    if (started_ && line_key() < escaped_key_) {
      fail("line {}: the keys are out of order; sort them by bytes, as with LC_ALL=C sort",
           number_);
    }
    started_ = true;
    escaped_key_ = line_key();
    unescape(escaped_key_, key_);
    return true;
  }

  const std::string& key() const { return key_; }

  Run next_run() override {
    if (at_end_ || !started_ || line_key() != escaped_key_) return {};
    unescape(std::string_view(line_).substr(tab_ + 1), value_);
    read_line();
    return {value_, 1};
  }

 private:
  std::string_view line_key() const { return std::string_view(line_).substr(0, tab_); }

  void read_line() {
    at_end_ = !std::getline(input_, line_);
    if (input_.bad()) fail_to("read", "the input");
    if (at_end_) return;
    ++number_;
    if (input_.eof()) fail("line {} is cut short: it has no newline", number_);
    if (line_.ends_with('\r')) line_.pop_back();
    if (line_ == map_failed_line) fail("a map step failed, so the input is incomplete");
    tab_ = line_.find('\t');
    if (tab_ == std::string::npos)
      fail("line {} has no tab between its key and its value", number_);
  }

  void unescape(std::string_view text, std::string& bytes) const {
    bytes.clear();
    for (std::size_t at = 0; (at = text.find('\\')) != std::string_view::npos;) {
      const std::string_view escape = text.substr(at, 4);
      const char* const end = escape.data() + escape.size();
      unsigned char byte = 0;
      if (escape.size() < 4 || escape[1] != 'x' ||
          std::from_chars(end - 2, end, byte, 16).ptr != end) {
        fail("line {} has a backslash that does not start \\xHH", number_);
      }
      (bytes += text.substr(0, at)) += static_cast<char>(byte);
      text.remove_prefix(at + 4);
    }
    bytes += text;
  }

  std::istream& input_;
  std::string line_;  // The first that has not been handed out.
  std::size_t tab_ = 0;
  std::uint64_t number_ = 0;
  bool at_end_ = false;
  bool started_ = false;
  std::string escaped_key_;
  std::string key_;
  std::string value_;
};

}  // namespace

std::string to_line(std::string_view key, std::string_view value) {
  std::string line;
  append_escaped(line, key);
  line += '\t';
  append_escaped(line, value);
  line += '\n';
  return line;
}

void stream_map(const App& app, std::string_view name, std::istream& input, Emit emit) {
  constexpr std::size_t piece_size = 128 << 10;
  constexpr std::uint64_t combined_together = 32 << 20;  // Bytes of input. This bounds memory.
  Groups groups(app);
  const Emit receiver = app.combine != nullptr ? Emit(groups) : emit;
  std::string unmapped;
  std::uint64_t offset = 0;
  std::uint64_t flushed_at = 0;
  while (input) {
    const std::size_t kept = unmapped.size();
    unmapped.resize(kept + piece_size);
    input.read(&unmapped[kept], piece_size);
    if (input.bad()) fail_to("read", name);
    unmapped.resize(kept + input.gcount());

    const std::size_t cut = std::string_view(unmapped).substr(kept).find_last_of(app.split_after);
    if (input && cut == std::string_view::npos) continue;
    const std::size_t size = input ? kept + cut + 1 : unmapped.size();
    if (size > 0 || offset == 0) map_piece(app, name, {{unmapped.data(), size}, offset}, receiver);
    unmapped.erase(0, size);
    offset += size;
    if (!input || offset - flushed_at >= combined_together) {
      groups.emit_combined(emit);
      flushed_at = offset;
    }
  }
}

void stream_reduce(const App& app, std::istream& input, Emit emit) {
  for (SortedLines lines(input); lines.next_key();)
    emit(lines.key(), app.reduce(lines.key(), lines));
}

}  // namespace kit
