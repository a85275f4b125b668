// Shows whether maps overlap. The output gives, for each file, how many maps ran beside each other
// while it was mapped. With two workers or more, some should say 2 or more.
#include "common/overlap.h"
#include "common/reducers.h"
#include "kit/app.h"

namespace {

void map(std::string_view name, std::string_view /*contents*/, kit::Emit emit) {
  emit(name, std::to_string(apps::measure_overlap(".mtiming.lock")));
}

}  // namespace

MR_APP(.map = map, .reduce = apps::join_sorted)
