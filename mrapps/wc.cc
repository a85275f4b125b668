// Counts how often each word occurs. Case is kept.
#include "common/reducers.h"
#include "common/text.h"
#include "kit/app.h"

namespace {

void map(std::string_view /*name*/, std::string_view contents, kit::Emit emit) {
  apps::for_each_word(contents, [&](std::string_view word) { emit(word, "1"); });
}

}  // namespace

MR_APP(.map = map, .reduce = apps::sum, .combine = apps::sum, .split_after = " \t\r\n")
