#include "kit/rpc/message.h"

#include <unistd.h>

#include <cstdlib>
#include <sstream>

#include "kit/error.h"

namespace kit {

std::string_view detail::last_name_in(std::string_view signature) {
  signature = signature.substr(0, signature.find_last_not_of(")}] ") + 1);
  const std::string_view word = signature.substr(signature.find_last_of(":.&) ") + 1);
  const bool is_name = !word.empty() && word.find_first_of("-0123456789'") != 0;
  return is_name ? word : "";
}

std::optional<std::size_t> detail::find_name(std::span<const char* const> signatures,
                                             const msgpack::object& name) {
  if (name.type != msgpack::type::STR || name.via.str.size == 0) return std::nullopt;
  for (std::size_t at = 0; at < signatures.size(); ++at) {
    if (last_name_in(signatures[at]) == name.as<std::string_view>()) return at;
  }
  return std::nullopt;
}

std::string seal(std::string_view label, std::string_view body) {
  constexpr char array_of_two = '\x92';
  std::string bytes = array_of_two + encode(std::string(label));
  bytes += body;
  // ZeroMQ would drop the connection, which looks just like a server that has gone.
  if (bytes.size() > max_message_size) {
    fail("a message of {} bytes passes the limit of {}: send bulk data through files", bytes.size(),
         max_message_size);
  }
  return bytes;
}

void trace(std::string_view what, std::string_view bytes) {
  static const char* const setting = std::getenv("MR_TRACE");
  if (setting == nullptr || *setting == '\0' || std::string_view(setting) == "0") return;
  std::ostringstream message;
  try {
    if (!bytes.empty()) {
      const Envelope envelope(bytes);
      message << ' ' << envelope.label() << ' ' << envelope.body();
    }
  } catch (const std::exception& error) {
    message << ' ' << error.what();
  }
  constexpr std::size_t longest = 1000;
  std::string text = message.str().substr(0, longest);
  // msgpack prints each slash of a path as \/.
  for (std::size_t at = 0; (at = text.find("\\/", at)) != std::string::npos;) text.erase(at++, 1);
  fmt::print(stderr, "[rpc {}] {}{}\n", getpid(), what, printable(text));
}

Envelope::Envelope(std::string_view bytes) {
  // Unlimited, msgpack would believe five bytes that announce an array of four billion.
  const std::size_t size = bytes.size();
  const msgpack::unpack_limit limits(size, size, size, size, size, max_message_depth);
  std::size_t used = 0;
  try {
    parsed_ = msgpack::unpack(bytes.data(), size, used, nullptr, nullptr, limits);
  } catch (const std::exception& error) {
    fail("malformed message: {}", error.what());
  }
  const msgpack::object& all = parsed_.get();
  if (used != size || all.type != msgpack::type::ARRAY || all.via.array.size != 2 ||
      all.via.array.ptr[0].type != msgpack::type::STR) {
    fail("malformed message: it is not one array of a name and a body");
  }
  all.via.array.ptr[0].convert(label_);
}

}  // namespace kit
