// Shows whether reduces overlap. The output gives, for each of ten keys, how many reduces ran
// beside each other while it was reduced. With two workers or more, some should say 2 or more.
#include "common/overlap.h"
#include "kit/app.h"

namespace {

void map(std::string_view /*name*/, std::string_view /*contents*/, kit::Emit emit) {
  for (char key = 'a'; key <= 'j'; ++key) emit({&key, 1}, "");
}

std::string reduce(std::string_view /*key*/, kit::Values& /*values*/) {
  return std::to_string(apps::measure_overlap(".rtiming.lock"));
}

}  // namespace

MR_APP(.map = map, .reduce = reduce)
