#include "kit/groups.h"

#include <map>
#include <set>
#include <vector>

#include "kit/table/small_string.h"
#include "kit/table/value_list.h"
#include "kit/testing/support.h"

namespace kit::testing {
namespace {

using namespace std::string_view_literals;

std::string list(std::string_view /*key*/, Values& values) {
  std::multiset<std::string> sorted;
  for (const std::string_view value : values) sorted.emplace(value);
  std::string all;
  for (const std::string& value : sorted) all += "<" + value + ">";
  return all;
}

std::string add(std::string_view /*key*/, Values& values) {
  long total = 0;
  for (const std::string_view value : values) total += std::stol(std::string(value));
  return std::to_string(total);
}

TEST(Emit, KeepsALambdaAliveForAsLongAsAnyCopyOfItself) {
  const auto seen = std::make_shared<std::string>();
  const auto make = [&] {
    const auto local = [seen](std::string_view key, std::string_view) { *seen += key; };
    return Emit(local);
  };
  {
    Emit named = [seen](std::string_view, std::string_view value) { *seen += value; };
    const Emit copy = named;
    named = make();
    ASSERT_EQ(seen.use_count(), 3);
    named("a", "-");
    copy("-", "b");
  }
  EXPECT_EQ(*seen, "ab");
  EXPECT_EQ(seen.use_count(), 1);
}

TEST(Emit, ChangesAVariableAndNotACopyOfIt) {
  struct Counter {
    int calls = 0;
    void operator()(std::string_view /*key*/, std::string_view /*value*/) { ++calls; }
  } counter;
  const App app{.map = [](auto name, auto contents, Emit emit) { emit(name, contents); }};
  app.map("a", "b", counter);
  app.map("a", "b", [&](auto key, auto value) { counter(key, value); });
  EXPECT_EQ(counter.calls, 2);
}

// Apps that are already compiled depend on this layout.
static_assert(app_interface_version == 1 && std::is_trivially_copyable_v<detail::RawEmit> &&
              offsetof(detail::RawEmit, call) == 8 && sizeof(detail::RawEmit) == 16 &&
              offsetof(detail::ExportedApp, reduce) == 8 &&
              offsetof(detail::ExportedApp, split_after) == 24);

TEST(SmallString, BehavesLikeAString) {
  std::mt19937 rng(1);
  for (int round = 0; round < 20'000; ++round) {
    const std::string a = random_bytes(rng, 20, round % 2 == 0 ? "\0\xff"sv : ""sv);
    const std::string b = a.substr(0, rng() % 21) + random_bytes(rng, 1, "\0\xff"sv);
    SmallString small(a);
    const SmallString copy = small;
    const SmallString moved = std::move(small);
    ASSERT_EQ(copy.view(), a);
    ASSERT_EQ(moved.hash(), copy.hash());
    ASSERT_EQ(moved == SmallString(b), a == b);
    ASSERT_EQ(moved < SmallString(b), a < b);
  }
}

TEST(Groups, GivesReduceEveryValueOfEachKeyInKeyOrder) {
  const App app{.reduce = list};
  std::mt19937 rng(2);
  Groups groups(app);
  std::map<std::string, std::vector<std::string>> expected;
  for (int count = 0; count < 20'000; ++count) {
    const std::string key = random_bytes(rng, count % 3 == 0 ? 18 : 3, "\0a\xff"sv);
    const std::string value = random_bytes(rng, count % 2 == 0 ? 9 : 1, "\0\xff"sv);
    groups(key, value);
    expected[key].push_back(value);
  }
  groups.emit_reduced([&](std::string_view key, std::string_view result) {
    ASSERT_EQ(key, expected.begin()->first);
    ValuesOf values(expected.begin()->second);
    ASSERT_EQ(result, list(key, values));
    expected.erase(expected.begin());
  });
  EXPECT_TRUE(expected.empty());
}

TEST(Groups, LosesNoPairWhenThereAreManyKeys) {
  const App app{.reduce = add, .combine = add};
  constexpr int keys = 50'001;
  Groups groups(app);
  for (const auto emit_all : {&Groups::emit_combined, &Groups::emit_reduced}) {
    for (const char* value : {"1", "0000000000000000020", "300"}) {
      for (int key = 0; key < keys; ++key) groups(std::to_string(key), value);
    }
    int right = 0;
    (groups.*emit_all)([&](auto, std::string_view total) { right += total == "321" ? 1 : 0; });
    EXPECT_EQ(right, keys);
  }
}

TEST(Groups, EmitsOnePairAKeyOnlyWithACombiner) {
  for (const App& app : {App{.reduce = add}, App{.reduce = add, .combine = add}}) {
    Groups groups(app);
    for (const char* value : {"1", "1", "40"}) groups("k", value);
    std::string seen;
    groups.emit_combined([&](auto, std::string_view value) { (seen += value) += ' '; });
    EXPECT_EQ(seen, app.combine != nullptr ? "42 " : "1 1 40 ");
  }
}

TEST(ValueList, StaysShortWithACombinerAndMergesWithoutLoss) {
  const App app{.reduce = add, .combine = add};
  const SmallString key("k");
  ValueList odd;
  ValueList even;
  for (int n = 1; n <= 10'000; ++n) (n % 2 == 0 ? even : odd).add(app, key, std::to_string(n));
  odd.merge(app, key, even);
  int runs = 0;
  for (ValueList::Reader reader(odd); reader.next_run().times > 0;) ++runs;
  EXPECT_LT(runs, 20);
  ValueList::Reader values(odd);
  EXPECT_EQ(add(key, values), "50005000");
}

}  // namespace
}  // namespace kit::testing
