// Gathers key-value pairs by key, in memory.
#pragma once

#include <memory>
#include <string_view>

#include "kit/app.h"

namespace kit {

// If the app has a combiner, it is applied along the way, and memory follows the number of distinct
// keys. Otherwise every value is kept. For one thread at a time.
class Groups {
 public:
  // `app` must outlive this object.
  explicit Groups(const App& app);
  ~Groups();

  // Copies one pair in. Being callable, a Groups can be passed wherever an Emit is wanted.
  void operator()(std::string_view key, std::string_view value);

  // Emits what was added, in any order, and forgets it. With a combiner that is one pair a key.
  void emit_combined(Emit emit);

  // Emits each key with the result of the app's reduce, in byte order of keys, and forgets it.
  void emit_reduced(Emit emit);

 private:
  struct Table;
  const App& app_;
  std::unique_ptr<Table> table_;
};

}  // namespace kit
