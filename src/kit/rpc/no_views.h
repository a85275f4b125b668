// Makes it a compile error to have a view or a pointer in a message. msgpack would point it
// into the buffer of the received message, and that buffer is freed when the call ends.
#pragma once

#include <msgpack.hpp>

#include "kit/detail/views.h"

namespace kit::detail {

template <class T, class... Others>
inline constexpr bool is_one_of = (std::is_same_v<T, Others> || ...);

struct IsMessageView {
  template <class T>
  static constexpr bool is_true_of =
      is_view<T> || is_one_of<T, msgpack::object, msgpack::type::raw_ref, msgpack::type::v4raw_ref,
                              msgpack::type::ext_ref>;
};

// A struct inside a message is checked by itself, when its own members are sent.
template <class... Members>
concept HasMessageView = (any_part<IsMessageView, Members> || ...);

template <bool HasView>
struct RefuseView : std::true_type {
  static_assert(!HasView,
                "a message must own its data: use std::string or std::vector for this member, not "
                "std::string_view, std::span or a pointer");
};

// Takes the place of msgpack's list of members, so that the error above is the only one.
template <bool HasView>
struct RefusedMembers {
  ~RefusedMembers() { RefuseView<HasView>(); }
  void msgpack_pack(auto& /*packer*/) const {}
  void msgpack_unpack(const msgpack::object& /*body*/) const {}
  void msgpack_object(auto* /*body*/, msgpack::zone& /*zone*/) const {}
};

}  // namespace kit::detail

// msgpack's macros pass the members to these functions. For a list that has a view, the compiler
// prefers our overloads, because they have a constraint.
namespace msgpack {
MSGPACK_API_VERSION_NAMESPACE(v3) {
  namespace type {

  template <typename... Args>
    requires kit::detail::HasMessageView<Args...>
  kit::detail::RefusedMembers<kit::detail::HasMessageView<Args...>> make_define_map(
      Args&... members);

  template <typename... Args>
    requires kit::detail::HasMessageView<Args...>
  kit::detail::RefusedMembers<kit::detail::HasMessageView<Args...>> make_define_array(
      Args&... members);

  }  // namespace type
}
}  // namespace msgpack
