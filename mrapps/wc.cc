// Word count: how often does each word occur? "The" and "the" are different words.
#include "common/reducers.h"
#include "common/text.h"
#include "kit/app.h"

namespace {

// Map is called for each input. It emits the pair (word, "1") for each word that it finds.
void map(std::string_view /*name*/, std::string_view contents, kit::Emit emit) {
  for (const std::string_view word : apps::Words(contents)) emit(word, "1");
}

// Reduce is called once for each word, with the values that all the maps emitted for that word.
std::string reduce(std::string_view /*word*/, kit::Values& counts) {
  std::uint64_t total = 0;
  for (const std::string_view count : counts) total += apps::to_count(count);
  return std::to_string(total);
}

}  // namespace

// The last two settings are optional, and only make the job faster.
MR_APP(.map = map, .reduce = reduce,
       .combine = reduce,         // A map task may add up its own counts first.
       .split_after = " \t\r\n")  // A large file may be mapped in pieces, cut between words.
