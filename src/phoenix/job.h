// What a job is. It is one struct, whose methods are called from many threads at once:
//
//   using Key = ...;    Needs == and std::hash. kit::SmallString is the fastest for text.
//   using Value = ...;
//   void map(Chunk chunk, auto& emit) const;    Calls emit(key, value) any number of times.
//
// All the rest is optional.
//
//   void combine(Value& total, const Value& value) const;
//       Folds a key's values into one as they are emitted. They come in any order and grouping, so
//       it must be associative and commutative, which adding floating-point numbers is not.
//       Without it, a key has a std::vector of its values, in the order of the input.
//
//   using Total = ...;
//   void add(const Key& key, Total& total, const Value& value) const;
//   void merge(const Key& key, Total& total, Total&& other) const;
//       In place of combine, for a total of another type than the values. It starts as Total{}.
//
//   Result reduce(const Key& key, Gathered&& gathered) const;
//       Turns a key's total, or its vector, into its result, of any type. If that is a
//       std::optional, keys with none are left out. By default, the result is what was gathered.
//
//   std::size_t key_count() const;
//       Says that keys are integers below this number. They then index an array and are not
//       hashed. It needs a combiner.
//
//   std::size_t partition(const Key& key, std::size_t partitions) const;
//       The reduce task for a key, below `partitions`. By default, from its hash.
//
//   bool key_before(const Key& a, const Key& b) const;      The order of keys. By default, <.
//   bool before(const auto& a, const auto& b) const;        Orders results, which have a .key and
//                                                           a .value. Ties go by key.
//   static constexpr bool sorted = false;                   Leaves the results in any order.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "kit/table/key_table.h"
#include "kit/table/small_string.h"

namespace phoenix {

template <class J>
concept Job = std::equality_comparable<typename J::Key> && std::semiregular<typename J::Key> &&
              std::movable<typename J::Value> && std::default_initializable<typename J::Value> &&
              requires(const typename J::Key& key) {
                { std::hash<typename J::Key>{}(key) } -> std::convertible_to<std::size_t>;
              };

template <class J>
concept CombinesValues =
    requires(const J& job, typename J::Value& total, const typename J::Value& value) {
      { job.combine(total, value) } -> std::same_as<void>;
    };

template <class J>
concept CombinesIntoTotal = requires(const J& job, const typename J::Key& key,
                                     typename J::Total& total, const typename J::Value& value) {
  job.add(key, total, value);
  job.merge(key, total, std::move(total));
};

template <class J>
concept Combines = CombinesValues<J> || CombinesIntoTotal<J>;

template <class J>
concept HasDenseKeys = Combines<J> && std::integral<typename J::Key> && requires(const J& job) {
  { job.key_count() } -> std::convertible_to<std::size_t>;
};

template <class J>
concept Partitions = requires(const J& job, const typename J::Key& key, std::size_t count) {
  { job.partition(key, count) } -> std::convertible_to<std::size_t>;
};

template <class J>
concept OrdersKeys = requires(const J& job, const typename J::Key& key) {
  { job.key_before(key, key) } -> std::same_as<bool>;
};

template <class J>
concept Unsorted = !J::sorted;

namespace detail {

template <class J>
auto gathered_type() {
  if constexpr (CombinesIntoTotal<J>) {
    return std::type_identity<typename J::Total>{};
  } else if constexpr (CombinesValues<J>) {
    return std::type_identity<typename J::Value>{};
  } else {
    return std::type_identity<std::vector<typename J::Value>>{};
  }
}

}  // namespace detail

// What the engine has for one key when the map phase is over.
template <class J>
using Gathered = typename decltype(detail::gathered_type<J>())::type;

template <class J>
concept Reduces = requires(const J& job, const typename J::Key& key, Gathered<J> gathered) {
  { job.reduce(key, std::move(gathered)) } -> std::movable;
};

// Reduces one key as the job says. Always gives a std::optional.
template <class J>
auto reduce_key(const J& job, const typename J::Key& key, Gathered<J>&& gathered) {
  if constexpr (Reduces<J>) {
    return std::optional(job.reduce(key, std::move(gathered)));  // This wraps no optional twice.
  } else {
    return std::optional<Gathered<J>>(std::move(gathered));
  }
}

// One key with its result.
template <class J>
using ResultOf =
    kit::Entry<typename J::Key,
               typename decltype(reduce_key(std::declval<J>(), std::declval<typename J::Key>(),
                                            std::declval<Gathered<J>>()))::value_type>;

template <class J>
concept OrdersResults = requires(const J& job, const ResultOf<J>& result) {
  { job.before(result, result) } -> std::same_as<bool>;
};

// The whole order of a job's results. No two are equal, since no two have the same key.
template <class J>
[[gnu::always_inline]] inline bool comes_before(const J& job, const ResultOf<J>& a,
                                                const ResultOf<J>& b) {
  if constexpr (OrdersResults<J>) {
    const bool earlier = job.before(a, b);
    if (earlier != job.before(b, a)) return earlier;
  }
  if constexpr (OrdersKeys<J>) {
    return job.key_before(a.key, b.key);
  } else {
    return a.key < b.key;
  }
}

namespace detail {

// An optional method with the wrong signature would be passed over in silence. To see that a job
// has a member of some name, whatever its type, inherit that name twice: it is then ambiguous.
struct Names {
  int combine, merge, reduce, key_count, partition, key_before, before;
};
template <class J>
struct WithNames : std::conditional_t<std::is_final_v<J>, std::less<>, J>, Names {};

template <class J>
constexpr void check_optional_members() {
  using Both = WithNames<J>;
  static_assert(
      CombinesValues<J> || requires { &Both::combine; },
      "it must be: void combine(Value& total, const Value& value) const");
  static_assert(
      CombinesIntoTotal<J> || requires { &Both::merge; },
      "merge goes with `using Total` and add: see phoenix/job.h");
  static_assert(
      Reduces<J> || requires { &Both::reduce; },
      "it must be: Result reduce(const Key&, Gathered&&) const, where Gathered is the "
      "combined total or else a std::vector<Value>");
  static_assert(
      HasDenseKeys<J> || requires { &Both::key_count; },
      "std::size_t key_count() const needs an integer Key and a combiner");
  static_assert(
      Partitions<J> || requires { &Both::partition; },
      "it must be: std::size_t partition(const Key&, std::size_t partitions) const");
  static_assert(!(Partitions<J> && HasDenseKeys<J>), "dense keys are partitioned by their ranges");
  static_assert(
      OrdersKeys<J> || requires { &Both::key_before; },
      "it must be: bool key_before(const Key& a, const Key& b) const");
  static_assert(
      OrdersResults<J> || requires { &Both::before; },
      "it must be: bool before(const auto& a, const auto& b) const");
}

}  // namespace detail
}  // namespace phoenix
