// Counts each distinct line that matches the regular expression in MR_GREP_PATTERN.
#include <re2/re2.h>

#include <cstdlib>

#include "common/reducers.h"
#include "common/text.h"
#include "kit/app.h"

namespace {

void map(std::string_view /*name*/, std::string_view contents, kit::Emit emit) {
  const char* source = std::getenv("MR_GREP_PATTERN");
  if (source == nullptr) throw std::runtime_error("set MR_GREP_PATTERN to a regular expression");
  thread_local const RE2 pattern(source, RE2::Quiet);  // Threads that shared one would contend.
  if (!pattern.ok()) throw std::runtime_error("MR_GREP_PATTERN: " + pattern.error());
  apps::for_each_line(contents, [&](std::string_view line) {
    if (RE2::PartialMatch({line.data(), line.size()}, pattern)) emit(line, "1");
  });
}

}  // namespace

MR_APP(.map = map, .reduce = apps::sum, .combine = apps::sum, .split_after = "\n")
