// Splits UTF-8 text into words or lines. A word is a run of Unicode letters with their accents and
// other combining marks. Words are normalised to NFC, so "é" is the same however it was typed.
//
// Everything here throws kit::BadInput at the first byte that is not UTF-8. A NUL byte is refused
// too, because it is the sign of UTF-16 text without a byte order mark.
#pragma once

#include <forward_list>
#include <functional>
#include <iterator>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "common/runs.h"

namespace apps {

// The words of a text, in order: `for (std::string_view word : apps::Words(text))`.
// You can loop over them only once, and each word is valid only until the next is read.
class Words {
 public:
  explicit Words(std::string_view text) : text_(text) {}
  template <std::same_as<std::string> Temporary>
  explicit Words(Temporary&& text) = delete;  // It would be gone before the loop starts.

  class Iterator {
   public:
    explicit Iterator(Words& words) : words_(&words), left_(words.next_batch()) {}
    std::string_view operator*() const { return left_.front(); }
    bool operator==(std::default_sentinel_t /*end*/) const { return left_.empty(); }
    Iterator& operator++() {
      left_ = left_.subspan(1);
      if (left_.empty()) left_ = words_->next_batch();
      return *this;
    }

   private:
    Words* words_;
    std::span<const std::string_view> left_;
  };

  Iterator begin() { return Iterator(*this); }
  static std::default_sentinel_t end() { return {}; }

 private:
  // Returns the words of the next few kilobytes, or no words at the end of the text.
  std::span<const std::string_view> next_batch();
  std::string_view* add_non_ascii(std::string_view run, std::string_view* next);

  std::string_view text_;
  std::size_t done_ = 0;  // How many bytes have been split.
  std::vector<std::string_view> batch_;
  std::forward_list<std::string> copies_;  // The batch's words that had to be normalised.
};

// The view is valid only during the call.
using TextVisitor = std::function<void(std::string_view)>;

namespace detail {
// The slow path of for_each_word: visits the words of `run`, a non-ASCII part of `text`.
void split_run(std::string_view text, std::string_view run, const TextVisitor& visit);
}  // namespace detail

// Calls `visit(std::string_view)` for each word.
template <class Visit>
void for_each_word(std::string_view text, Visit visit) {
  const TextVisitor visit_slowly = std::ref(visit);
  const char* const end = text.data() + text.size();
  const char* ascii_end = skip_ascii(text.data(), end);
  for_each_run(text, RunOf::letters_and_non_ascii, [&](std::string_view run) {
    if (run.data() + run.size() <= ascii_end) [[likely]] {
      visit(run);
    } else {
      detail::split_run(text, run, visit_slowly);
      ascii_end = skip_ascii(run.data() + run.size(), end);
    }
  });
}

// Visits each line, without its ending (LF, CRLF or CR) and without a byte order mark.
void for_each_line(std::string_view text, const TextVisitor& visit);

}  // namespace apps
