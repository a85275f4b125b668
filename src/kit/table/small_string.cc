#include "kit/table/small_string.h"

namespace kit {

std::uint64_t SmallString::copy_to_heap(std::string_view text) {
  char* copy = new char[text.size()];
  text.copy(copy, text.size());
  return std::bit_cast<std::uint64_t>(copy);
}

std::uint64_t SmallString::hash_long(std::uint64_t low, std::uint64_t high) {
  return std::hash<std::string_view>{}({std::bit_cast<const char*>(low), high & ~heap_flag});
}

bool SmallString::same_long(std::uint64_t low, std::uint64_t other_low, std::uint64_t high) {
  return std::memcmp(std::bit_cast<const char*>(low), std::bit_cast<const char*>(other_low),
                     high & ~heap_flag) == 0;
}

}  // namespace kit
