// What a job is. It is one struct, whose methods are called from many threads at once:
//
//   using Key = ...;    Needs == and std::hash. kit::SmallString is the fastest for text.
//   using Value = ...;
//   void map(Chunk chunk, auto& emit) const;    Calls emit(key, value) any number of times.
//
// The engine keeps keys and values after map has returned and its chunk is gone. So they must own
// their data, and so must totals and results. A std::string_view, a std::span or a pointer in any
// of them is a compile error. One exception: with `add`, a Value is not kept, so it may be a view.
//
// All the rest is optional.
//
//   void combine(Value& total, const Value& value) const;
//       Adds one value of a key to that key's total, while map runs. Values come in any order and
//       grouping, so it must be associative and commutative. (Floating-point addition is not.)
//       Without it, the engine gathers a std::vector of each key's values, in input order.
//
//   using Total = ...;
//   void add(const Key& key, Total& total, const Value& value) const;
//   void merge(const Key& key, Total& total, Total&& other) const;
//       Write these three in place of combine when the total has another type than the values.
//       A total starts as Total{}. add puts one value into it, and merge joins two totals.
//
//   Result reduce(const Key& key, Gathered&& gathered) const;
//       Turns a key's total, or its vector, into its result, of any type. If it returns an empty
//       std::optional, the key is left out. Without reduce, the result is the total or the vector.
//
//   std::size_t key_count() const;
//       Promises that keys are integers below this number. The engine then keeps the totals in an
//       array, and not in a hash table. It needs a combiner.
//
//   std::size_t partition(const Key& key, std::size_t partitions) const;
//       Returns the number of the key's reduce task, below `partitions`. The default uses its hash.
//
//   bool key_before(const Key& a, const Key& b) const;      The order of keys. By default, <.
//   bool before(const auto& a, const auto& b) const;        Orders results, which have a .key and
//                                                           a .value. Ties are ordered by key.
//   static constexpr bool sorted = false;                   Leaves the results in any order.
//
//   static constexpr bool views_stay_valid = true;
//       Allows views and pointers. You promise that their data lives as long as the results do, as
//       string literals do. The bytes of a FileChunk do not: the next chunk overwrites them.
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

}  // namespace phoenix
