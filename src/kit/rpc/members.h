// Finds the members of a plain struct, and the names of members and of enum values.
//
// C++20 has no feature for this, so three tricks do the work. You need none of them for the lab.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace kit::detail {

inline constexpr std::size_t most_members = 16;

// Trick 1: T{{}, {}} compiles only if T has two members or more. This stops at most_members + 1.
template <class T>
consteval std::size_t count_members() {
  // clang-format off
  if constexpr (requires { T{{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}}; }) return 17;
  else if constexpr (requires { T{{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}}; }) return 16;
  else if constexpr (requires { T{{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}}; }) return 15;
  else if constexpr (requires { T{{},{},{},{},{},{},{},{},{},{},{},{},{},{}}; }) return 14;
  else if constexpr (requires { T{{},{},{},{},{},{},{},{},{},{},{},{},{}}; }) return 13;
  else if constexpr (requires { T{{},{},{},{},{},{},{},{},{},{},{},{}}; }) return 12;
  else if constexpr (requires { T{{},{},{},{},{},{},{},{},{},{},{}}; }) return 11;
  else if constexpr (requires { T{{},{},{},{},{},{},{},{},{},{}}; }) return 10;
  else if constexpr (requires { T{{},{},{},{},{},{},{},{},{}}; }) return 9;
  else if constexpr (requires { T{{},{},{},{},{},{},{},{}}; }) return 8;
  else if constexpr (requires { T{{},{},{},{},{},{},{}}; }) return 7;
  else if constexpr (requires { T{{},{},{},{},{},{}}; }) return 6;
  else if constexpr (requires { T{{},{},{},{},{}}; }) return 5;
  else if constexpr (requires { T{{},{},{},{}}; }) return 4;
  else if constexpr (requires { T{{},{},{}}; }) return 3;
  else if constexpr (requires { T{{},{}}; }) return 2;
  else if constexpr (requires { T{{}}; }) return 1;
  else return 0;
  // clang-format on
}

// Trick 2: a structured binding reaches each member. Returns a tuple of references to them.
template <class T>
constexpr auto members_of([[maybe_unused]] T& object) {
  constexpr std::size_t count = count_members<std::remove_const_t<T>>();
  if constexpr (count == 0 || count > most_members) return std::tuple();
#define KIT_CASE(n, ...)          \
  if constexpr (count == (n)) {   \
    auto& [__VA_ARGS__] = object; \
    return std::tie(__VA_ARGS__); \
  }
  KIT_CASE(1, a)
  KIT_CASE(2, a, b)
  KIT_CASE(3, a, b, c)
  KIT_CASE(4, a, b, c, d)
  KIT_CASE(5, a, b, c, d, e)
  KIT_CASE(6, a, b, c, d, e, f)
  KIT_CASE(7, a, b, c, d, e, f, g)
  KIT_CASE(8, a, b, c, d, e, f, g, h)
  KIT_CASE(9, a, b, c, d, e, f, g, h, i)
  KIT_CASE(10, a, b, c, d, e, f, g, h, i, j)
  KIT_CASE(11, a, b, c, d, e, f, g, h, i, j, k)
  KIT_CASE(12, a, b, c, d, e, f, g, h, i, j, k, l)
  KIT_CASE(13, a, b, c, d, e, f, g, h, i, j, k, l, m)
  KIT_CASE(14, a, b, c, d, e, f, g, h, i, j, k, l, m, n)
  KIT_CASE(15, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o)
  KIT_CASE(16, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)
#undef KIT_CASE
}

// Trick 3: the compiler's name for this function ends with Value, as in "[Value = Kind::map]".
template <auto Value>
consteval const char* signature_with() {
  return __PRETTY_FUNCTION__;
}

// Returns the last word of such a signature. It is empty if that is a number, as in "(Kind)7".
std::string_view last_name_in(std::string_view signature);

// Room for a T that is never constructed. Only the addresses of its members are used.
template <class T>
union Room {
  constexpr Room() {}
  constexpr ~Room() {}
  T object;
  char nothing = 0;
};
template <class T>
inline const Room<T> room_for;

struct Address {  // clang takes the address of a member as a template argument only in a struct.
  const void* of;
};

template <class T, std::size_t... At>
consteval std::array<const char*, sizeof...(At)> sign_members(std::index_sequence<At...>) {
  return {signature_with<Address{&std::get<At>(members_of(room_for<T>.object))}>()...};
}

template <class T>
inline constexpr auto member_signatures =
    sign_members<T>(std::make_index_sequence<count_members<T>()>());

template <class Enum, int Number>
consteval const char* sign_value() {
  // An old-style enum cannot hold every number.
  if constexpr (requires { typename std::integral_constant<Enum, static_cast<Enum>(Number)>; }) {
    return signature_with<static_cast<Enum>(Number)>();
  }
  return "";
}

// For the values 0 to 15.
template <class Enum>
inline constexpr auto value_signatures = []<int... Number>(std::integer_sequence<int, Number...>) {
  return std::array<const char*, sizeof...(Number)>{sign_value<Enum, Number>()...};
}(std::make_integer_sequence<int, 16>());

}  // namespace kit::detail
