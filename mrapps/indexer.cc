// An inverted index: lists, for each word, the files that contain it.
#include "common/reducers.h"
#include "common/text.h"
#include "common/word_set.h"
#include "kit/app.h"

namespace {

// Emits (word, file name) once for each different word in the file.
void map(std::string_view name, std::string_view contents, kit::Emit emit) {
  apps::WordSet seen;
  for (const std::string_view word : apps::Words(contents)) {
    if (seen.insert(word)) emit(word, name);
  }
}

// Returns the number of files and their names, such as "2 a.txt,b.txt".
std::string reduce(std::string_view /*word*/, kit::Values& values) {
  const std::vector<std::string> names = apps::sorted(values);
  return std::to_string(names.size()) + " " + apps::join(names, ',');
}

}  // namespace

// There is no .split_after. If a file were mapped in pieces, each piece would emit the word again.
MR_APP(.map = map, .reduce = reduce)
