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

// Adds up decimal counts. A sum of sums is the same sum, so it serves as a combiner too.
inline std::string sum(std::string_view /*key*/, kit::Values& values) {
  std::uint64_t total = 0;
  for (auto run = values.next_run(); run.times > 0; run = values.next_run()) {
    std::uint64_t count = 0;
    const char* const end = run.value.data() + run.value.size();
    const auto [stop, error] = std::from_chars(run.value.data(), end, count);
    if (error != std::errc() || stop != end) {
      throw std::invalid_argument("not a count: " + std::string(run.value));
    }
    total += count * run.times;
  }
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
