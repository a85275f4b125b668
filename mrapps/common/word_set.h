// A set of words. It does the job of a std::unordered_set<std::string>, but faster.
#pragma once

#include <string_view>

#include "kit/table/key_table.h"
#include "kit/table/small_string.h"

namespace apps {

class WordSet {
 public:
  // Adds a copy of `word`. Returns true if the word was not in the set before.
  bool insert(std::string_view word) { return words_.find_or_add(kit::SmallString(word)).is_new; }

 private:
  kit::KeyTable<kit::SmallString, bool> words_;
};

}  // namespace apps
