// Reduce functions that several apps share.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "kit/app.h"

namespace apps {

namespace detail {

[[gnu::noinline]] inline std::uint64_t parse_count(std::string_view text) {
  std::uint64_t count = 0;
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, count);
  if (error != std::errc() || stop != end) {
    throw std::invalid_argument("not a count: " + std::string(text));
  }
  return count;
}

}  // namespace detail

// Reads a decimal number, such as "12". Throws if `text` is anything else.
inline std::uint64_t to_count(std::string_view text) {
  return text.size() == 1 && text[0] == '1' ? 1 : detail::parse_count(text);  // Most counts are 1.
}

// Adds up counts. The sum of partial sums is the whole sum, so this works as a combiner too.
inline std::string sum(std::string_view /*key*/, kit::Values& values) {
  std::uint64_t total = 0;
  for (const std::string_view value : values) total += to_count(value);
  return std::to_string(total);
}

// Values come in any order, so a result that lists them must sort them.
inline std::vector<std::string> sorted(kit::Values& values) {
  std::vector<std::string> all;
  for (const std::string_view value : values) all.emplace_back(value);
  std::sort(all.begin(), all.end());
  return all;
}

inline std::string join(const std::vector<std::string>& parts, char separator) {
  std::string joined;
  for (const std::string& part : parts) (joined += part) += separator;
  if (!parts.empty()) joined.pop_back();
  return joined;
}

inline std::string join_sorted(std::string_view /*key*/, kit::Values& values) {
  return join(sorted(values), ' ');
}

}  // namespace apps
