// What a MapReduce application is. An app includes this header, defines map and reduce, and ends
// with MR_APP. It is compiled to a .so file, which every runner (mrsequential, mrworker,
// mrphoenix and mrstream) can load. mrapps/wc.cc is a short example.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace kit {

namespace detail {

// An Emit as it is passed into an app's .so file. It owns nothing.
struct RawEmit {
  void* receiver;
  void (*call)(void* receiver, std::string_view key, std::string_view value);
};

// Calling a copy of these is the same as calling the original: a pointer to a function, an object
// with no members, or a lambda that is not `mutable`. (A lambda that captures cannot be assigned.)
template <class T>
concept SameAsItsCopy =
    std::is_pointer_v<T> ||
    (std::is_copy_constructible_v<T> && (std::is_empty_v<T> || !std::is_copy_assignable_v<T>) &&
     std::invocable<const T&, std::string_view, std::string_view>);

}  // namespace detail

// Where key-value pairs go. Make one from a receiver: a lambda, or anything else that can be called
// with a key and a value. Keys and values are any bytes. They are valid only during the call, so
// the receiver must copy what it keeps.
//
// An Emit keeps its own copy of a lambda or a temporary. It only refers to a variable that the
// calls may change, such as a kit::Groups, so that variable must live as long as the Emit is used.
class Emit {
 public:
  template <std::invocable<std::string_view, std::string_view> Receiver>
    requires(!std::same_as<std::remove_cvref_t<Receiver>, Emit>)
  Emit(Receiver&& receiver) {  // NOLINT(bugprone-forwarding-reference-overload): see `requires`
    using Copy = std::decay_t<Receiver>;
    if constexpr (std::is_lvalue_reference_v<Receiver> && !detail::SameAsItsCopy<Copy>) {
      point_to(receiver);
    } else if constexpr (std::is_constructible_v<Copy, Receiver>) {
      const auto copy = std::make_shared<Copy>(std::forward<Receiver>(receiver));
      point_to(*copy);
      copy_ = copy;
    } else {
      static_assert(std::is_constructible_v<Copy, Receiver>,
                    "an Emit cannot keep this temporary: make it a variable, and pass that");
    }
  }

  void operator()(std::string_view key, std::string_view value) const {
    raw_.call(raw_.receiver, key, value);
  }

  // For MR_APP and the loader.
  explicit Emit(detail::RawEmit raw) : raw_(raw) {}
  detail::RawEmit raw() const { return raw_; }

 private:
  template <class Receiver>
  void point_to(Receiver& receiver) {
    raw_.receiver = const_cast<void*>(static_cast<const void*>(&receiver));
    raw_.call = [](void* target, std::string_view key, std::string_view value) {
      (*static_cast<Receiver*>(target))(key, value);
    };
  }

  detail::RawEmit raw_;
  std::shared_ptr<void> copy_;
};

// The values of one key, in no particular order: `for (std::string_view value : values)`.
// You can loop over them only once, and each value is valid only until the next is read. This way
// they need not all fit in memory.
class Values {
 public:
  // One value, `times` times in a row.
  struct Run {
    std::string_view value;
    std::uint64_t times = 0;
  };

  class Iterator {
   public:
    explicit Iterator(Values& values) : values_(&values), run_(values.next_run()) {}
    std::string_view operator*() const { return run_.value; }
    bool operator==(std::default_sentinel_t /*end*/) const { return run_.times == 0; }
    Iterator& operator++() {
      if (--run_.times == 0) run_ = values_->next_run();
      return *this;
    }

   private:
    Values* values_;
    Run run_;
  };

  virtual ~Values() = default;
  Iterator begin() { return Iterator(*this); }
  static std::default_sentinel_t end() { return {}; }

  // A class that supplies values overrides this. At the end it returns a Run whose `times` is 0.
  virtual Run next_run() = 0;
};

// Lets you pass a container of strings to reduce. The container must live as long as this does:
//   kit::ValuesOf values(strings);
//   std::string result = app.reduce(key, values);
template <class Container>
class ValuesOf final : public Values {
 public:
  explicit ValuesOf(const Container& strings) : next_(strings.begin()), end_(strings.end()) {}
  explicit ValuesOf(const Container&&) = delete;
  Run next_run() override { return next_ == end_ ? Run{} : Run{*next_++, 1}; }

 private:
  typename Container::const_iterator next_, end_;
};

// Thrown by a map function that refuses its input. `offset` counts from the start of the contents
// that it was given; the runner turns that into a file name and a position in the file.
struct BadInput : std::runtime_error {
  BadInput(std::uint64_t at, const std::string& problem) : runtime_error(problem), offset(at) {}
  std::uint64_t offset;
};

// Holds an app's map function. Call it like a function: `app.map(name, contents, emit)`.
struct MapFunction : std::function<void(std::string_view, std::string_view, Emit)> {
  using function::function;
  // This lets `.map = map` choose among overloads of `map`.
  MapFunction(void (*map)(std::string_view, std::string_view, Emit)) : function(map) {}
};

// An application. Its functions may throw, and may be called from several threads at once.
struct App {
  // void map(std::string_view name, std::string_view contents, kit::Emit emit)
  // Emits any number of pairs for one input. `name` is the file's name as the user gave it.
  MapFunction map = nullptr;

  // Returns the result for one key. It must not depend on the order of the values.
  std::string (*reduce)(std::string_view key, Values& values) = nullptr;

  // Optional: the combiner. Returns one value that can replace several values of a key, such as
  // their sum. A runner may call it any number of times or never, on any of the key's values, also
  // on values that the combiner itself returned.
  std::string (*combine)(std::string_view key, Values& values) = nullptr;

  // Optional. A runner may cut a file after any of these bytes and map the pieces one by one.
  // If it is empty, map always sees a whole file.
  std::string_view split_after = {};
};

// Goes up when the layout of ExportedApp, RawEmit, Values or BadInput changes. The loader refuses
// an app that was built with another number.
inline constexpr int app_interface_version = 1;

namespace detail {

// An App as its .so file exports it.
struct ExportedApp {
  void (*map)(std::string_view name, std::string_view contents, RawEmit emit);
  std::string (*reduce)(std::string_view key, Values& values);
  std::string (*combine)(std::string_view key, Values& values);
  std::string_view split_after;

  template <const App& app>
  static ExportedApp from() {
    const auto map = [](std::string_view name, std::string_view contents, RawEmit emit) {
      app.map(name, contents, Emit(emit));
    };
    return {app.map ? +map : nullptr, app.reduce, app.combine, app.split_after};
  }

  App to_app() const {
    const auto call = [map = map](std::string_view name, std::string_view contents,
                                  const Emit& emit) { map(name, contents, emit.raw()); };
    return {map != nullptr ? MapFunction(call) : nullptr, reduce, combine, split_after};
  }
};

}  // namespace detail
}  // namespace kit

// Exports an app from its .so. The arguments initialise a kit::App:
//   MR_APP(.map = map, .reduce = reduce)
#define MR_APP(...)                                                                    \
  extern "C" [[gnu::visibility("default")]] int mr_app_version() {                     \
    return kit::app_interface_version;                                                 \
  }                                                                                    \
  extern "C" [[gnu::visibility("default")]] const kit::detail::ExportedApp* mr_app() { \
    static const kit::App app{__VA_ARGS__};                                            \
    static const auto exported = kit::detail::ExportedApp::from<app>();                \
    return &exported;                                                                  \
  }
