// Finds a view or a pointer in a job's key, value or result, also among the members of a struct.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "kit/detail/views.h"

namespace phoenix::detail {

// C++ cannot list a struct's members. But it can tell whether `T{a, b, c}` compiles, where a and b
// convert to any type and c converts only to a view. If it does, the third member is a view.
// This works for plain structs (aggregates), within these limits:
inline constexpr std::size_t members_checked = 16;
inline constexpr int levels_checked = 3;

template <int Levels>
struct IsOrHasView;

template <std::size_t>
struct ToAnything {
  template <class T>
  operator T() const;
};

template <int Levels>
struct ToView {
  template <class T>
    requires kit::detail::any_part<IsOrHasView<Levels>, T>
  operator T() const;
};

struct ToNothing {};

// A member such as std::any accepts everything, even ToNothing. That does not make it a view.
template <class T, int Levels, std::size_t... Before>
constexpr bool next_member_is_view(std::index_sequence<Before...> /*members*/) {
  return requires { T{ToAnything<Before>{}..., ToView<Levels>{}}; } &&
         !requires { T{ToAnything<Before>{}..., ToNothing{}}; };
}

template <class T>
concept PlainStruct =
    std::is_class_v<T> && requires { sizeof(T); } && std::is_aggregate_v<T> && !std::is_empty_v<T>;

template <class T, int Levels, std::size_t... Member>
constexpr bool has_view_member(std::index_sequence<Member...> /*members*/) {
  if constexpr (Levels > 0 && PlainStruct<T>) {
    return (next_member_is_view<T, Levels - 1>(std::make_index_sequence<Member>()) || ...);
  } else {
    return false;
  }
}

template <int Levels>
struct IsOrHasView {
  template <class T>
  static constexpr bool is_true_of =
      kit::detail::is_view<T> ||
      has_view_member<T, Levels>(std::make_index_sequence<members_checked>());
};

template <class T>
inline constexpr bool holds_view = kit::detail::any_part<IsOrHasView<levels_checked>, T>;

}  // namespace phoenix::detail
