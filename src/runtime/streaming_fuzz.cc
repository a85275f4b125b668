// Any bytes as the input of reduce give no key twice. Any bytes as a pair survive being a line.
#include <set>
#include <sstream>

#include "kit/testing/fuzzing.h"
#include "runtime/streaming.h"

namespace {

using namespace kit::fuzzing;

std::string first_value(std::string_view /*key*/, kit::Values& values) {
  return std::string(*values.begin());
}

void reduce(std::string_view lines, kit::Emit emit) {
  std::istringstream input{std::string(lines)};
  kit::stream_reduce({.reduce = first_value}, input, emit);
}

void stream(std::string_view bytes) {
  std::set<std::string> keys;
  accepts([&] { reduce(bytes, [&](auto key, auto) { check(keys.emplace(key).second); }); });

  const std::string_view key = bytes.substr(0, bytes.size() / 2);
  const std::string_view value = bytes.substr(key.size());
  int matches = 0;
  reduce(kit::to_line(key, value), [&](auto k, auto v) { matches += k == key && v == value; });
  check(matches == 1);
}

}  // namespace

FUZZ_TARGET(stream)
