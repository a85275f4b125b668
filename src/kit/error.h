// Errors that name what was tried.
#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace kit {

// Throws a std::runtime_error with a formatted message.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw std::runtime_error(fmt::format(message, std::forward<Args>(args)...));
}

// For a system call that has just failed: throws "cannot ACTION NAME: what errno says".
[[noreturn]] inline void fail_to(std::string_view action, std::string_view name) {
  const int code = errno;
  throw std::system_error(code, std::generic_category(), fmt::format("cannot {} {}", action, name));
}

// Returns the message of the exception that is being handled, whatever its type.
inline std::string current_error() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

// Returns `text` with its control bytes spelt out, so that it prints as one harmless line.
inline std::string printable(std::string_view text) {
  std::string line;
  for (const unsigned char byte : text) {
    if (byte < ' ' || byte == 0x7f) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += static_cast<char>(byte);
    }
  }
  return line;
}

}  // namespace kit
