// Finds mistakes in a job that would compile and then give wrong results, and makes each a compile
// error that says what to write.
#pragma once

#include <type_traits>
#include <utility>

#include "phoenix/detail/views.h"
#include "phoenix/job.h"

namespace phoenix::detail {

// The engine would ignore an optional method that has the wrong signature. To see whether a job has
// a member of some name, whatever its type, we inherit that name twice: it is then ambiguous.
// A final class cannot be inherited from, so there we find only methods that are not templates.
struct Names {
  int combine, add, merge, reduce, key_count, partition, key_before, before;
};
struct NoNames {};
template <class J>
struct WithNames : std::conditional_t<std::is_final_v<J>, NoNames, J>, Names {};

#define PHOENIX_HAS(name) (requires { &J::name; } || !requires { &WithNames<J>::name; })

// A parameter `Total&` does not accept a temporary, but `Total` and `const Total&` do. So does
// `auto&&`, which is right. Unlike the wrong ones, it also accepts this type.
struct NoCopy {
  NoCopy(const NoCopy&) = delete;
};

template <class J, class Total>
concept CombineAccepts = requires(const J& job, const typename J::Value& value) {
  job.combine(std::declval<Total>(), value);
};
template <class J, class Total>
concept AddAccepts =
    requires(const J& job, const typename J::Key& key, const typename J::Value& value) {
      job.add(key, std::declval<Total>(), value);
    };
template <class J, class Total>
concept MergeAccepts = requires(const J& job, const typename J::Key& key) {
  job.merge(key, std::declval<Total>(), std::declval<typename J::Total>());
};

template <class J>
concept CombineLosesTotal = CombineAccepts<J, typename J::Value> && !CombineAccepts<J, NoCopy&>;
template <class J>
concept AddLosesTotal = AddAccepts<J, typename J::Total> && !AddAccepts<J, NoCopy&>;
template <class J>
concept MergeLosesTotal = MergeAccepts<J, typename J::Total> && !MergeAccepts<J, NoCopy&>;

template <class J>
concept KeepsViewsValid = J::views_stay_valid;

enum class Mistake {
  none,
  combine,
  total,
  two_combiners,
  reduce,
  key_count,
  partition,
  dense_partition,
  key_before,
  before,
  view
};

// Returns only the first, because one mistake often makes the later checks fail too.
template <class J>
constexpr Mistake first_mistake() {
  constexpr bool has_total = requires { typename J::Total; };
  // A job may also use the name `add` for a helper, or `Total` for what its reduce returns.
  constexpr bool wants_total = PHOENIX_HAS(merge) || (has_total && PHOENIX_HAS(add)) ||
                               (has_total && !CombinesValues<J> && !Reduces<J>) ||
                               (AddAccepts<J, typename J::Value&> && !CombinesValues<J>);

  if (PHOENIX_HAS(combine) && (!CombinesValues<J> || CombineLosesTotal<J>)) return Mistake::combine;
  if (wants_total && !CombinesIntoTotal<J>) return Mistake::total;
  if (AddLosesTotal<J> || MergeLosesTotal<J>) return Mistake::total;
  if (CombinesValues<J> && CombinesIntoTotal<J>) return Mistake::two_combiners;
  if (PHOENIX_HAS(reduce) && !Reduces<J>) return Mistake::reduce;
  if (PHOENIX_HAS(key_count) && !HasDenseKeys<J>) return Mistake::key_count;
  if (PHOENIX_HAS(partition) && !Partitions<J>) return Mistake::partition;
  if (Partitions<J> && HasDenseKeys<J>) return Mistake::dense_partition;
  if (PHOENIX_HAS(key_before) && !OrdersKeys<J>) return Mistake::key_before;
  if (PHOENIX_HAS(before) && !OrdersResults<J>) return Mistake::before;
  // A Value for `add` is used during the call to emit, and is not kept. Any other is in Gathered.
  constexpr bool keeps_view = holds_view<typename J::Key> || holds_view<Gathered<J>> ||
                              holds_view<decltype(ResultOf<J>::value)>;
  if (keeps_view && !KeepsViewsValid<J>) return Mistake::view;
  return Mistake::none;
}

#undef PHOENIX_HAS

template <class J>
constexpr void refuse_mistakes() {
  constexpr Mistake mistake = first_mistake<J>();
  static_assert(mistake != Mistake::combine,
                "it must be: void combine(Value& total, const Value& value) const");
  static_assert(mistake != Mistake::total,
                "a job with a total needs all of these: using Total = ...; "
                "void add(const Key&, Total& total, const Value& value) const; "
                "void merge(const Key&, Total& total, Total&& other) const");
  static_assert(mistake != Mistake::two_combiners, "write combine, or add and merge, but not both");
  static_assert(mistake != Mistake::reduce,
                "it must be: Result reduce(const Key&, Gathered&&) const, where Gathered is the "
                "combined total or else a std::vector<Value>");
  static_assert(mistake != Mistake::key_count,
                "std::size_t key_count() const needs an integer Key and a combiner");
  static_assert(mistake != Mistake::partition,
                "it must be: std::size_t partition(const Key&, std::size_t partitions) const");
  static_assert(mistake != Mistake::dense_partition,
                "remove partition: with key_count, keys are partitioned by their ranges");
  static_assert(mistake != Mistake::key_before,
                "it must be: bool key_before(const Key& a, const Key& b) const");
  static_assert(mistake != Mistake::before,
                "it must be: bool before(const auto& a, const auto& b) const");
  static_assert(mistake != Mistake::view,
                "Key, Value, Total and the result must own their data: use std::string, "
                "kit::SmallString or std::vector, not std::string_view, std::span or a pointer "
                "(or see views_stay_valid in phoenix/job.h)");
}

}  // namespace phoenix::detail
