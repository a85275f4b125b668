// Finds the words or lines in a text, 64 bytes at a time. This is the tuned part of every
// tokeniser here: a loop over bytes would mispredict a branch at both ends of each word.
#pragma once

#include <cstdint>
#include <string_view>

namespace apps {

// Which bytes make up a run. "Letters" are those of ASCII, and NUL counts as not ASCII.
enum class RunOf { letters_and_apostrophes, letters_and_non_ascii, line };

namespace detail {

inline constexpr std::size_t block_size = 4096;

// Stores each offset in `block` where a run starts or has just ended, and returns their number.
// `inside` says whether the byte before the block is in a run.
// `edges` has room for block_size + 64.
std::size_t find_edges(std::string_view block, RunOf kind, bool inside, std::uint32_t* edges);

}  // namespace detail

// Calls `visit(std::string_view)` for each longest run in `text`, in order.
template <class Visit>
[[gnu::always_inline]] inline void for_each_run(std::string_view text, RunOf kind, Visit visit) {
  std::uint32_t edges[detail::block_size + 64];
  const char* open_run = nullptr;  // The start of a run that crosses into the next block.
  for (std::size_t offset = 0; offset < text.size(); offset += detail::block_size) {
    const std::string_view block = text.substr(offset, detail::block_size);
    const std::size_t count = detail::find_edges(block, kind, open_run != nullptr, edges);
    std::size_t at = 0;
    if (open_run != nullptr && count > 0) {
      visit(std::string_view(open_run, block.data() + edges[at++]));
      open_run = nullptr;
    }
    for (; at + 1 < count; at += 2) {
      visit(std::string_view(block.data() + edges[at], edges[at + 1] - edges[at]));
    }
    if (at < count) open_run = block.data() + edges[at];
  }
  if (open_run != nullptr) visit(std::string_view(open_run, text.data() + text.size()));
}

// Returns the first byte from `from` that is NUL or not ASCII, or `end`.
const char* skip_ascii(const char* from, const char* end);

}  // namespace apps
