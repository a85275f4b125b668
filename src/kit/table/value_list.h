// The values that an app has emitted for one key, held compactly.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "kit/app.h"
#include "kit/table/small_string.h"

namespace kit {

// A short value that repeats, such as a word count's "1", is stored once with a count. Other values
// are packed into one buffer. Each time that buffer doubles, the app's combiner (if any) shrinks
// it.
class ValueList {
 public:
  [[gnu::always_inline]] void add(const App& app, const SmallString& key, std::string_view value) {
    if (value.size() < sizeof repeated_) [[likely]] {
      std::uint64_t packed = std::uint64_t{value.size()} << 56;
      for (std::size_t at = 0; at < value.size(); ++at) {
        packed |= std::uint64_t{static_cast<unsigned char>(value[at])} << (8 * at);
      }
      if (times_ == 0) repeated_ = packed;
      if (repeated_ == packed) [[likely]] {
        ++times_;
        return;
      }
    }
    add_run(app, key, {value, 1});
  }

  // Adds all the values of another list for the same key.
  void merge(const App& app, const SmallString& key, const ValueList& other);

  // Reads a list, which must not change meanwhile.
  class Reader final : public Values {
   public:
    explicit Reader(const ValueList& list);
    Run next_run() override;

   private:
    Run first_;
    std::string_view rest_;
  };

 private:
  struct Others {
    std::string runs;  // For each: times and length as varints, then the bytes.
    std::size_t combine_at = 64;
  };

  void add_run(const App& app, const SmallString& key, Values::Run run);

  std::uint64_t repeated_ = 0;  // Up to seven bytes, then the length in the last byte.
  std::uint64_t times_ = 0;
  std::unique_ptr<Others> others_;
};

}  // namespace kit
