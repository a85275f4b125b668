// Finds views in a type. A view points to data that it does not own, as std::string_view does. A
// value that is kept for later must not hold a view, because the data may be gone by then.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>

namespace kit::detail {

// Whether T is a view: a pointer to data, a reference, a std::string_view, a std::span, and so on.
template <class T>
inline constexpr bool is_view =
    (std::is_pointer_v<T> && !std::is_function_v<std::remove_pointer_t<T>>) ||
    std::is_reference_v<std::unwrap_reference_t<T>> || std::ranges::enable_borrowed_range<T>;

// Whether Test is true of T or, at any depth, of a part that shows in T's name: the elements of an
// array, or an argument of a template such as std::vector, std::map or std::optional.
template <class Test, class T>
inline constexpr bool any_part = Test::template is_true_of<T>;
template <class Test, class T>
inline constexpr bool any_part<Test, const T> = any_part<Test, T>;
template <class Test, class T, std::size_t Size>
  requires(!std::is_const_v<T>)  // A const array has lost its const in the line above.
inline constexpr bool any_part<Test, T[Size]> = any_part<Test, T>;
template <class Test, class T, std::size_t Size>
inline constexpr bool any_part<Test, std::array<T, Size>> = any_part<Test, T>;
template <class Test, template <class...> class Template, class... Parts>
inline constexpr bool any_part<Test, Template<Parts...>> =
    Test::template is_true_of<Template<Parts...>> || (any_part<Test, Parts> || ...);

}  // namespace kit::detail
