// Lists, for each word, the files that hold it.
#include "common/reducers.h"
#include "common/text.h"
#include "kit/app.h"
#include "kit/table/key_table.h"
#include "kit/table/small_string.h"

namespace {

// A word is emitted once a file, so this app cannot let its files be split.
void map(std::string_view name, std::string_view contents, kit::Emit emit) {
  kit::KeyTable<kit::SmallString, bool> seen;
  apps::for_each_word(contents, [&](std::string_view word) {
    if (seen.find_or_add(kit::SmallString(word)).is_new) emit(word, name);
  });
}

std::string reduce(std::string_view /*word*/, kit::Values& values) {
  const std::vector<std::string> names = apps::sorted(values);
  return std::to_string(names.size()) + " " + apps::join(names, ',');
}

}  // namespace

MR_APP(.map = map, .reduce = reduce)
