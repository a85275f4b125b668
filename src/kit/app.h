// What a MapReduce application is. An app includes this header, defines map and reduce, and ends
// with MR_APP. The resulting .so runs unchanged under every runner.
#pragma once

#include <concepts>
#include <cstdint>
#include <iterator>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace kit {

// Goes up with every change to the layout of a type in this header. The loader refuses an app that
// was built with another number.
inline constexpr int app_interface_version = 1;

// Where key-value pairs go: a reference to any callable, which must outlive it. Keys and values are
// any bytes. They are valid only during the call, so a receiver copies what it keeps.
class Emit {
 public:
  template <std::invocable<std::string_view, std::string_view> Receiver>
    requires(!std::same_as<std::remove_cvref_t<Receiver>, Emit>)
  Emit(Receiver&& receiver)  // NOLINT(bugprone-forwarding-reference-overload): see `requires`
      : receiver_(const_cast<void*>(static_cast<const void*>(&receiver))),
        call_([](void* target, std::string_view key, std::string_view value) {
          (*static_cast<std::remove_reference_t<Receiver>*>(target))(key, value);
        }) {}

  void operator()(std::string_view key, std::string_view value) const {
    call_(receiver_, key, value);
  }

 private:
  void* receiver_;
  void (*call_)(void*, std::string_view, std::string_view);
};

// The values of one key, in no particular order: `for (std::string_view value : values)`.
// They can be read once, and each is valid until the next is read, so they need not fit in memory.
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

  // What a source of values implements. Returns a run of no values at the end.
  virtual Run next_run() = 0;
};

// Presents a container of strings, which must outlive it, as Values:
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

// An application. Its functions may throw, and may be called from several threads at once.
struct App {
  // Emits any number of pairs for one input. `name` is the file's name as the user gave it.
  void (*map)(std::string_view name, std::string_view contents, Emit emit) = nullptr;

  // Returns the result for one key. It must not depend on the order of the values.
  std::string (*reduce)(std::string_view key, Values& values) = nullptr;

  // Optional. Returns one value that can stand in for several. A runner may apply it to any of a
  // key's values, its own results included, any number of times or never.
  std::string (*combine)(std::string_view key, Values& values) = nullptr;

  // Optional. A runner may cut a file after any of these bytes and map the pieces one by one.
  // If there are none, map always sees a whole file.
  std::string_view split_after = {};
};

}  // namespace kit

// Exports an app from its .so. The arguments initialise a kit::App:
//   MR_APP(.map = map, .reduce = reduce)
#define MR_APP(...)                                                    \
  extern "C" [[gnu::visibility("default")]] int mr_app_version() {     \
    return kit::app_interface_version;                                 \
  }                                                                    \
  extern "C" [[gnu::visibility("default")]] const kit::App* mr_app() { \
    static const kit::App app{__VA_ARGS__};                            \
    return &app;                                                       \
  }
