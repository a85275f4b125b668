#include "sim/probe/link.h"

#include <charconv>
#include <cstdlib>

namespace probe {

std::string to_hex(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string hex;
  for (const unsigned char byte : bytes) (hex += digits[byte >> 4]) += digits[byte & 15];
  return hex;
}

std::string from_hex(std::string_view hex) {
  std::string bytes;
  for (std::size_t at = 0; at + 1 < hex.size(); at += 2) {
    unsigned char byte = 0;
    std::from_chars(&hex[at], &hex[at] + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace probe
