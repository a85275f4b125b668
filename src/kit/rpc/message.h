// Turns messages into bytes and back. On the wire, each is one msgpack array of two:
//   a request  [method, body]
//   a reply    ["ok", body] or ["error", text]
#pragma once

#include <msgpack.hpp>
#include <string>
#include <string_view>
#include <type_traits>

#include "kit/rpc/macros.h"
#include "kit/rpc/no_views.h"
#include "kit/rpc/plain_types.h"

namespace kit {

inline constexpr std::size_t max_message_size = 16 << 20;
inline constexpr std::size_t max_message_depth = 32;

// A plain struct, or a class that uses MSGPACK_DEFINE_MAP.
template <class T>
concept Message = std::is_default_constructible_v<T> &&
                  (std::is_empty_v<T> || std::is_aggregate_v<T> || detail::ListsItsMembers<T>);

template <class T>
struct Sendable : std::true_type {
  static_assert(detail::RefuseView<detail::HasMessageView<T>>::value);
};

// The reply of a call that returns nothing.
struct NoReply {};

template <class T>
std::string encode(const T& message) {
  static_assert(Sendable<T>::value);
  msgpack::sbuffer buffer(256);
  if constexpr (std::is_empty_v<T>) {
    msgpack::packer(buffer).pack_map(0);
  } else {
    msgpack::pack(buffer, message);
  }
  return {buffer.data(), buffer.size()};
}

// Throws msgpack::type_error if a member has the wrong type.
template <class T>
T decode(const msgpack::object& body) {
  static_assert(Sendable<T>::value);
  T message{};
  if constexpr (!std::is_empty_v<T>) body.convert(message);
  return message;
}

// Returns the array of `label` and an encoded body. Throws if it is over max_message_size.
std::string seal(std::string_view label, std::string_view body);

// If MR_TRACE is set to anything but 0, prints a line on standard error: `what`, and the message in
// `bytes` if there is one.
void trace(std::string_view what, std::string_view bytes = {});

// The reverse of seal. Any bytes are safe to pass: it throws unless they are such an array, and
// within the limits on size and depth.
class Envelope {
 public:
  explicit Envelope(std::string_view bytes);
  const std::string& label() const { return label_; }
  const msgpack::object& body() const { return parsed_.get().via.array.ptr[1]; }

 private:
  msgpack::object_handle parsed_;
  std::string label_;
};

}  // namespace kit
