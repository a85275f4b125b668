// These checks are made while this file is compiled. docs_test.py checks the compiler's messages.
#include "phoenix/detail/mistakes.h"

#include <any>
#include <map>
#include <memory>
#include <span>
#include <string>

namespace phoenix::detail::mistakes_test {

template <class K, class V = long>
struct Types {
  using Key = K;
  using Value = V;
};
using Base = Types<std::string>;

template <class Parameter>
struct Combine : Base {
  void combine(Parameter total, Value value) const;
};
struct CombineAuto : Base {
  void combine(auto total, auto value) const;
};
struct CombineForwarding : Base {
  void combine(auto&& total, const auto& value) const;
};
struct NotConst : Base {
  void combine(Value& total, Value value);
};
struct FinalNotConst final : Base {
  void combine(Value& total, Value value);
};
static_assert(first_mistake<Combine<long&>>() == Mistake::none);
static_assert(first_mistake<CombineForwarding>() == Mistake::none);
static_assert(first_mistake<Combine<long>>() == Mistake::combine);
static_assert(first_mistake<Combine<const long&>>() == Mistake::combine);
static_assert(first_mistake<Combine<double>>() == Mistake::combine);
static_assert(first_mistake<CombineAuto>() == Mistake::combine);
static_assert(first_mistake<NotConst>() == Mistake::combine);
static_assert(first_mistake<FinalNotConst>() == Mistake::combine);

template <class Parameter>
struct Add : Base {
  using Total = double;
  void add(const Key& key, Parameter total, Value value) const;
};
template <class AddParameter, class MergeParameter>
struct AddAndMerge : Add<AddParameter> {
  void merge(const std::string& key, MergeParameter total, double&& other) const;
};
struct OnlyTotal : Base {
  using Total = double;
};
struct AddWithoutTotal : Base {
  void add(const Key& key, Value& total, Value value) const;
};
struct TotalIsTheResult : OnlyTotal {
  Total reduce(const Key& key, std::vector<Value>&& values) const;
};
struct AddIsAHelper : Combine<long&> {
  static long add(long a, long b);
};
struct TwoCombiners : AddAndMerge<double&, double&> {
  void combine(Value& total, Value value) const;
};
static_assert(first_mistake<AddAndMerge<double&, double&>>() == Mistake::none);
static_assert(first_mistake<TotalIsTheResult>() == Mistake::none);
static_assert(first_mistake<AddIsAHelper>() == Mistake::none);
static_assert(first_mistake<Add<double&>>() == Mistake::total);
static_assert(first_mistake<AddAndMerge<double, double&>>() == Mistake::total);
static_assert(first_mistake<AddAndMerge<double&, double>>() == Mistake::total);
static_assert(first_mistake<OnlyTotal>() == Mistake::total);
static_assert(first_mistake<AddWithoutTotal>() == Mistake::total);
static_assert(first_mistake<TwoCombiners>() == Mistake::two_combiners);

template <class Result>
struct Reduce : Base {
  Result reduce(const Key& key, std::vector<Value>&& values) const;
};
struct Promised : Types<std::string_view> {
  static constexpr bool views_stay_valid = true;
};
static_assert(first_mistake<Types<std::string_view>>() == Mistake::view);
static_assert(first_mistake<Types<const char*>>() == Mistake::view);
static_assert(first_mistake<Types<int, std::span<int>>>() == Mistake::view);
static_assert(first_mistake<Reduce<std::optional<std::string_view>>>() == Mistake::view);
static_assert(first_mistake<Reduce<std::optional<std::string>>>() == Mistake::none);
static_assert(first_mistake<Promised>() == Mistake::none);

struct Place {
  int line = 0;
  std::string_view file;
};
struct Places {
  std::string name;
  std::vector<Place> all;
};
struct Tree {
  std::string name;
  kit::SmallString label;
  std::optional<std::string> note;
  std::any extra;
  bool flag;
  long counts[600];
  std::vector<Tree> children;
};
static_assert(holds_view<Place> && holds_view<Places>);
static_assert(holds_view<std::map<int, std::array<std::pair<int, const char*>, 2>>>);
static_assert(holds_view<std::reference_wrapper<int>>);
static_assert(!holds_view<Tree> && !holds_view<std::shared_ptr<Tree>>);
static_assert(!holds_view<std::map<int, int, bool (*)(int, int)>>);

}  // namespace phoenix::detail::mistakes_test
