// No message needs msgpack's macros, but code that has them still works. These versions send the
// same members as msgpack's own, and also catch the two usual mistakes with them.
#pragma once

#include <msgpack.hpp>

#include "kit/rpc/members.h"

namespace kit::detail {

// The arguments are names and members in turn.
template <class... Arguments>
std::integral_constant<std::size_t, sizeof...(Arguments) / 2> count_listed(const Arguments&...);

template <class T, class Listed>
constexpr void member_list() {}

template <class T, class Listed>
  requires(std::is_aggregate_v<T> && Listed::value < count_members<T>())
[[deprecated(
    "a member is missing from this MSGPACK_DEFINE_MAP, so it is not sent. Delete the "
    "MSGPACK_DEFINE_MAP line, and every member is sent")]] constexpr void
member_list() {}

}  // namespace kit::detail

#define KIT_LISTED(...) msgpack::type::make_define_map MSGPACK_DEFINE_MAP_IMPL(__VA_ARGS__)

#undef MSGPACK_DEFINE_MAP
#define MSGPACK_DEFINE_MAP(...)                                                              \
  void msgpack_pack(auto& msgpack_out) const {                                               \
    KIT_LISTED(__VA_ARGS__).msgpack_pack(msgpack_out);                                       \
  }                                                                                          \
  void msgpack_object(auto* msgpack_body, msgpack::zone& msgpack_zone) const {               \
    KIT_LISTED(__VA_ARGS__).msgpack_object(msgpack_body, msgpack_zone);                      \
  }                                                                                          \
  void msgpack_unpack(const msgpack::object& msgpack_body) {                                 \
    ::kit::detail::member_list<std::remove_pointer_t<decltype(this)>,                        \
                               decltype(::kit::detail::count_listed MSGPACK_DEFINE_MAP_IMPL( \
                                   __VA_ARGS__))>();                                         \
    KIT_LISTED(__VA_ARGS__).msgpack_unpack(msgpack_body);                                    \
  }

// Every enum can be sent already. Unlike msgpack's macro, this one may stand inside a namespace.
#undef MSGPACK_ADD_ENUM
#define MSGPACK_ADD_ENUM(name) static_assert(std::is_enum_v<name>);
