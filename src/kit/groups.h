// Gathers key-value pairs by key, in memory.
#pragma once

#include <memory>
#include <string_view>

#include "kit/app.h"

namespace kit {

// If the app has a combiner, Groups calls it as pairs arrive, so the memory that it needs depends
// on the number of different keys. Otherwise it keeps every value. Only one thread may use it at a
// time.
class Groups {
 public:
  explicit Groups(App app);
  ~Groups();

  // Adds a copy of one pair. Because of this operator, you can pass a Groups as an Emit.
  void operator()(std::string_view key, std::string_view value);

  // Emits the pairs that were added, in any order. If the app has a combiner, it emits one combined
  // pair for each key. The Groups is empty afterwards.
  void emit_combined(Emit emit);

  // Calls the app's reduce for each key, and emits the key with the result. The keys come sorted by
  // their bytes. The Groups is empty afterwards.
  void emit_reduced(Emit emit);

 private:
  struct Table;
  App app_;
  std::unique_ptr<Table> table_;
};

}  // namespace kit
