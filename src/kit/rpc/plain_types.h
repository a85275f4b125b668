// Teaches msgpack to send plain structs and enums, so that a message needs no macro.
// A struct goes as a map from its members' names to their values. An enum goes as its value's name,
// or as a number if that value has no name or is over 15.
#pragma once

#include <msgpack.hpp>
#include <optional>
#include <span>

#include "kit/rpc/members.h"
#include "kit/rpc/no_views.h"

namespace kit::detail {

template <class T>
concept ListsItsMembers = requires(T& value, msgpack::object body) { value.msgpack_unpack(body); };
template <class T>
concept PacksItself =
    requires(const T& value, msgpack::packer<msgpack::sbuffer>& out) { value.msgpack_pack(out); };

// msgpack prefers its own, more exact code for the types that it knows, such as std::vector.
template <class T>
concept LeftToUs =
    std::is_enum_v<T> || (std::is_class_v<T> && !ListsItsMembers<T> && !PacksItself<T>);

// Returns whether T can be sent. If it cannot, one of these is the only error that you see.
template <class T>
consteval bool check_struct() {
  if constexpr (!std::is_aggregate_v<T> && !std::is_empty_v<T>) {
    static_assert(std::is_aggregate_v<T>,
                  "a message cannot hold this type: use a number, an enum, std::string, a standard "
                  "container, or a struct with public members and no constructor");
    return false;
  } else if constexpr (count_members<T>() > most_members) {
    static_assert(count_members<T>() <= most_members,
                  "a message can have 16 members: move some of them into a struct inside it");
    return false;
  } else {
    constexpr bool has_view = []<class... Members>(std::tuple<Members&...>*) {
      return HasMessageView<Members...>;
    }(static_cast<decltype(members_of(std::declval<T&>()))*>(nullptr));
    return RefuseView<has_view>::value && !has_view;
  }
}

// Returns the position of the signature whose name is in `name`.
std::optional<std::size_t> find_name(std::span<const char* const> signatures,
                                     const msgpack::object& name);

template <class Packer, class T>
void pack_plain(Packer& out, const T& value) {
  if constexpr (std::is_enum_v<T>) {
    const auto at = static_cast<std::size_t>(value);
    const auto name = last_name_in(at < value_signatures<T>.size() ? value_signatures<T>[at] : "");
    name.empty() ? out.pack(+static_cast<std::underlying_type_t<T>>(value)) : out.pack(name);
  } else if constexpr (std::is_empty_v<T>) {
    out.pack_map(0);
  } else if constexpr (check_struct<T>()) {
    out.pack_map(member_signatures<T>.size());
    auto signature = member_signatures<T>.begin();
    std::apply([&](auto&... member) { (out.pack(last_name_in(*signature++)).pack(member), ...); },
               members_of(value));
  }
}

// A member that `body` does not name keeps its value. Throws msgpack::type_error on a wrong type.
template <class T>
void unpack_plain(const msgpack::object& body, T& value) {
  if constexpr (std::is_enum_v<T>) {
    const auto named = find_name(value_signatures<T>, body);
    using Number = decltype(+std::underlying_type_t<T>());
    value = named ? static_cast<T>(*named) : static_cast<T>(body.as<Number>());
  } else if constexpr (!std::is_empty_v<T> && check_struct<T>()) {
    if (body.type != msgpack::type::MAP) throw msgpack::type_error();
    for (const msgpack::object_kv& entry : std::span(body.via.map.ptr, body.via.map.size)) {
      const auto named = find_name(member_signatures<T>, entry.key);
      std::size_t at = 0;
      const auto fill = [&](auto& member) {
        if (named == at++) entry.val.convert(member);
      };
      std::apply([&](auto&... member) { (fill(member), ...); }, members_of(value));
    }
  }
}

}  // namespace kit::detail

namespace msgpack {
MSGPACK_API_VERSION_NAMESPACE(v1) {  // Where msgpack has its own, and the later versions look last.
  namespace adaptor {

  template <kit::detail::LeftToUs T>
  struct pack<T> {
    template <class Stream>
    packer<Stream>& operator()(packer<Stream>& out, const T& value) const {
      kit::detail::pack_plain(out, value);
      return out;
    }
  };

  template <kit::detail::LeftToUs T>
  struct convert<T> {
    const msgpack::object& operator()(const msgpack::object& body, T& value) const {
      kit::detail::unpack_plain(body, value);
      return body;  // NOLINT(bugprone-return-const-ref-from-parameter): msgpack asks for it.
    }
  };

  // For code that makes a msgpack::object of a value that holds an enum.
  template <class T>
    requires std::is_enum_v<T>
  struct object<T> {
    void operator()(msgpack::object& body, T value) const {
      body << +static_cast<std::underlying_type_t<T>>(value);
    }
  };
  template <class T>
    requires std::is_enum_v<T>
  struct object_with_zone<T> : object<T> {};

  }  // namespace adaptor
}
}  // namespace msgpack
