// Words and lines of UTF-8 text. Both functions throw kit::BadInput at the first byte that is not
// UTF-8, or is NUL, which is how UTF-16 without a byte order mark shows.
#pragma once

#include <functional>
#include <string_view>

#include "common/runs.h"

namespace apps {

// The view lasts only for the call.
using TextVisitor = std::function<void(std::string_view)>;

namespace detail {
// The slow path of for_each_word: visits the words of `run`, a non-ASCII part of `text`.
void split_run(std::string_view text, std::string_view run, const TextVisitor& visit);
}  // namespace detail

// Calls `visit(std::string_view)` for each word: a run of Unicode letters with their combining
// marks, normalised to NFC, so that "é" is one word however it was typed.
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
