// Helpers for error messages that say what the program was trying to do.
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

// Call this just after a system call has failed. Throws "cannot ACTION NAME: the text for errno".
[[noreturn]] inline void fail_to(std::string_view action, std::string_view name) {
  const int code = errno;
  throw std::system_error(code, std::generic_category(), fmt::format("cannot {} {}", action, name));
}

// Call this inside a catch block. Returns the message of the caught exception, whatever its type.
inline std::string current_error() {
  try {
    throw;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "an exception that is not a std::exception";
  }
}

// Returns `text` with each control byte written like \x0a, so that it is safe to print as one line.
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
