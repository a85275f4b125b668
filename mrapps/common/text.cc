#include "common/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <memory>
#include <string>

#include "kit/app.h"

namespace apps {
namespace {

const utf8proc_uint8_t* as_bytes(const char* text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text);
}

// Returns the code point at `at`, which is inside `text`, and moves `at` past it.
utf8proc_int32_t decode(std::string_view text, const char*& at) {
  utf8proc_int32_t code = 0;
  const auto length = utf8proc_iterate(as_bytes(at), text.data() + text.size() - at, &code);
  if (length < 0 || code == 0) {
    throw kit::BadInput(at - text.data(),
                        "this is not UTF-8 text; convert it with iconv, as in "
                        "`iconv -f UTF-16 -t UTF-8` or `iconv -f LATIN1 -t UTF-8`");
  }
  at += length;
  return code;
}

std::string to_nfc(std::string_view word) {
  utf8proc_uint8_t* result = nullptr;
  const auto length = utf8proc_map(as_bytes(word.data()), std::ssize(word), &result,
                                   utf8proc_option_t(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  if (length < 0) throw std::runtime_error(utf8proc_errmsg(length));
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return {reinterpret_cast<const char*>(result), static_cast<std::size_t>(length)};
}

// Normalising is slow, and a word of only stable letters is in NFC already.
enum class Role : std::uint8_t { unknown, separator, stable_letter, unstable_letter, mark };

Role look_up_role(utf8proc_int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  if (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME) return Role::mark;
  if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_LO) return Role::separator;
  // Hangul jamo, and a few letters of rare scripts, merge with the letter before them.
  if ((code >= 0x1100 && code <= 0x11ff) || code > 0xffff) return Role::unstable_letter;
  utf8proc_uint8_t bytes[4];
  const std::string_view letter(reinterpret_cast<char*>(bytes), utf8proc_encode_char(code, bytes));
  return to_nfc(letter) == letter ? Role::stable_letter : Role::unstable_letter;
}

Role role_of(utf8proc_int32_t code) {
  static std::array<std::atomic<Role>, 0x10000> known;
  if (code >= std::ssize(known)) return look_up_role(code);
  Role role = known[code].load(std::memory_order_relaxed);
  if (role == Role::unknown) {
    role = look_up_role(code);
    known[code].store(role, std::memory_order_relaxed);
  }
  return role;
}

// Returns the first offset from `at` where `text` can be cut without cutting a word or a character.
std::size_t end_of_word(std::string_view text, std::size_t at) {
  while (at < text.size() && (text[at] & 0xc0) == 0x80) ++at;  // The inside of a character.
  while (at < text.size()) {
    utf8proc_int32_t code = 0;
    const auto length = utf8proc_iterate(as_bytes(&text[at]), text.size() - at, &code);
    if (length < 0 || role_of(code) == Role::separator) return at;
    at += length;
  }
  return text.size();
}

}  // namespace

void detail::split_run(std::string_view text, std::string_view run, const TextVisitor& visit) {
  const char* word = nullptr;
  bool stable = true;
  const auto end_word = [&](const char* end) {
    if (word != nullptr && stable) visit({word, end});
    if (word != nullptr && !stable) visit(to_nfc({word, end}));
    word = nullptr;
    stable = true;
  };
  const char* at = run.data();
  while (at != run.data() + run.size()) {
    const char* const start = at;
    const Role role = role_of(decode(text, at));
    if (role == Role::separator || (role == Role::mark && word == nullptr)) {
      end_word(start);
    } else {
      if (word == nullptr) word = start;
      stable = stable && role == Role::stable_letter;
    }
  }
  end_word(at);
}

std::span<const std::string_view> Words::next_batch() {
  constexpr std::size_t piece_size = 2000;  // Its words fit in the fastest cache.
  batch_.resize(piece_size / 2 + 2);        // Each word but the last is followed by a separator.
  copies_.clear();
  std::string_view* next = batch_.data();
  while (next == batch_.data() && done_ < text_.size()) {
    const std::string_view piece =
        text_.substr(done_, end_of_word(text_, done_ + piece_size) - done_);
    const char* const end = piece.data() + piece.size();
    const char* ascii_end = skip_ascii(piece.data(), end);
    for_each_run(piece, RunOf::letters_and_non_ascii, [&](std::string_view run) {
      if (run.data() + run.size() <= ascii_end) [[likely]] {
        *next++ = run;
      } else {
        next = add_non_ascii(run, next);
        ascii_end = skip_ascii(run.data() + run.size(), end);
      }
    });
    done_ += piece.size();
  }
  return {batch_.data(), next};
}

std::string_view* Words::add_non_ascii(std::string_view run, std::string_view* next) {
  detail::split_run(text_, run, [&](std::string_view word) {
    const std::less<> before;
    const bool in_text =
        !before(word.data(), run.data()) && before(word.data(), run.data() + run.size());
    *next++ = in_text ? word : copies_.emplace_front(word);
  });
  return next;
}

void for_each_line(std::string_view text, const TextVisitor& visit) {
  const char* const end = text.data() + text.size();
  for (const char* at = text.data(); (at = skip_ascii(at, end)) != end;) decode(text, at);

  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  std::size_t next_lf = text.find('\n');
  std::size_t next_cr = text.find('\r');
  for (std::size_t start = 0; start < text.size();) {
    if (next_lf < start) next_lf = text.find('\n', start);
    if (next_cr < start) next_cr = text.find('\r', start);
    const std::size_t stop = std::min({next_lf, next_cr, text.size()});
    std::string_view line = text.substr(start, stop - start);
    // On every line, since we may be given any piece of a file.
    if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
    visit(line);
    start = stop + (text.substr(stop).starts_with("\r\n") ? 2 : 1);
  }
}

}  // namespace apps
