// The hash that sends a key to its reduce task: ihash(key) % reducers (rule 2).
#pragma once

#include <cstdint>
#include <string_view>

namespace kit {

// 32-bit FNV-1a with the top bit cleared, so it is never negative. The same on every machine.
constexpr int ihash(std::string_view key) {
  std::uint32_t hash = 2166136261U;
  for (const unsigned char byte : key) hash = (hash ^ byte) * 16777619U;
  return static_cast<int>(hash & 0x7fffffffU);
}

}  // namespace kit
