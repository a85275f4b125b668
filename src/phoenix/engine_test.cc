#include "phoenix/engine.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <sstream>

#include "kit/testing/support.h"

namespace phoenix {
namespace {

using kit::testing::error_of;
using kit::testing::HasSubstr;
using Numbers = std::span<const int>;

std::vector<int> random_numbers(std::size_t count, unsigned below) {
  std::mt19937 rng(count);
  std::vector<int> numbers(count);
  for (int& number : numbers) number = static_cast<int>(rng() % below);
  return numbers;
}

template <class Key, class Value>
std::vector<std::pair<Key, Value>> pairs(const Results<kit::Entry<Key, Value>>& results) {
  std::vector<std::pair<Key, Value>> all;
  for (const auto& [key, value] : results) all.emplace_back(key, value);
  return all;
}

template <class Key, class Value>
std::vector<std::pair<Key, Value>> pairs(const std::map<Key, Value>& map) {
  return {map.begin(), map.end()};
}

std::map<int, long> counted(Numbers numbers) {
  std::map<int, long> counts;
  for (const int number : numbers) ++counts[number];
  return counts;
}

struct Count {
  using Key = int;
  using Value = long;
  void map(Numbers numbers, auto& emit) const {
    for (const int number : numbers) emit(number, 1);
  }
  void combine(Value& total, Value more) const { total += more; }
};

// Every test runs with each of these, and must give the same result.
class WithOptions : public ::testing::TestWithParam<Options> {
 protected:
  Engine engine{GetParam()};
};

INSTANTIATE_TEST_SUITE_P(
    Engine, WithOptions,
    ::testing::Values(Options{.threads = 1},
                      Options{.threads = 7, .pin = true, .chunk_bytes = 100, .expected_keys = 999},
                      Options{.map_threads = 2,
                              .reduce_threads = 5,
                              .merge_threads = 3,
                              .max_processors = 1,
                              .chunk_bytes = 4096,
                              .output_queues = Options::Queues::per_task}));

TEST_P(WithOptions, CombinesAndSortsByKey) {
  for (const std::size_t count : {0, 1, 50, 20'000}) {
    const auto numbers = random_numbers(count, 15'000);
    EXPECT_EQ(pairs(engine.run(Count{}, Array(numbers))), pairs(counted(numbers)));
  }
}

TEST_P(WithOptions, DenseKeysAssumeNoZeroAndAreChecked) {
  struct Job : Count {
    std::size_t keys = 0;
    std::size_t key_count() const { return keys; }
    void combine(Value& total, Value more) const { total = std::min(total, more); }
  };
  const auto numbers = random_numbers(5000, 3000);
  auto expected = counted(numbers);
  for (auto& [key, value] : expected) value = 1;
  EXPECT_EQ(pairs(engine.run(Job{{}, 3000}, Array(numbers))), pairs(expected));
  EXPECT_THAT(error_of([&] { engine.run(Job{{}, 2000}, Array(numbers)); }), HasSubstr("key_count"));
}

struct Collect {
  using Key = std::string;
  using Value = int;
  void map(Numbers numbers, auto& emit) const {
    for (const int number : numbers) emit(std::string(number % 40, 'k'), number);
  }
};

TEST_P(WithOptions, WithoutACombinerValuesKeepTheInputsOrder) {
  const auto numbers = random_numbers(20'000, 1000);
  std::map<std::string, std::vector<int>> expected;
  for (const int number : numbers) expected[std::string(number % 40, 'k')].push_back(number);
  EXPECT_EQ(pairs(engine.run(Collect{}, Array(numbers))), pairs(expected));
}

TEST_P(WithOptions, ReduceMayChangeTheTypeOrDropAKey) {
  struct Job : Count {
    std::optional<std::string> reduce(int key, long count) const {
      return key == 2 ? std::nullopt : std::optional(std::string(20 * count, '*'));
    }
  };
  const std::vector numbers{3, 2, 1, 3};
  const std::map<int, std::string> expected{{1, std::string(20, '*')}, {3, std::string(40, '*')}};
  EXPECT_EQ(pairs(engine.run(Job{}, Array(numbers))), pairs(expected));
}

struct OwnOrder : Count {
  bool before(const auto& a, const auto& b) const { return a.value > b.value; }
  bool key_before(int a, int b) const { return a > b; }
};

TEST_P(WithOptions, SortsByTheJobsOrderAndThenByItsKeyOrder) {
  const auto numbers = random_numbers(20'000, 15'000);
  auto expected = pairs(counted(numbers));
  std::sort(expected.begin(), expected.end(), [](auto a, auto b) {
    return std::pair(a.second, a.first) > std::pair(b.second, b.first);
  });
  EXPECT_EQ(pairs(engine.run(OwnOrder{}, Array(numbers))), expected);
}

struct ByTens : Count {
  static constexpr bool sorted = false;
  std::size_t partition(int key, std::size_t /*partitions*/) const { return key / 10; }
};

TEST_P(WithOptions, UnsortedResultsFollowThePartitionerGivenAQueueForEachTask) {
  const auto numbers = random_numbers(9000, 5000);
  auto results = pairs(engine.run(ByTens{}, Array(numbers)));
  if (GetParam().output_queues == Options::Queues::per_task) {
    EXPECT_TRUE(std::is_sorted(results.begin(), results.end(),
                               [](auto a, auto b) { return a.first / 10 < b.first / 10; }));
  }
  std::sort(results.begin(), results.end());
  EXPECT_EQ(results, pairs(counted(numbers)));
  const std::vector too_high{1 << 30};
  EXPECT_THAT(error_of([&] { engine.run(ByTens{}, Array(too_high)); }), HasSubstr("partition()"));
}

// Its total is larger than a block of the engine's lists, and its value is a view of the chunk.
struct WordLengths {
  using Key = kit::SmallString;
  using Value = std::string_view;
  using Total = std::array<long, 600>;

  void map(const FileChunk& chunk, auto& emit) const { map(chunk.bytes, emit); }
  void map(std::string_view text, auto& emit) const {
    std::istringstream words{std::string(text)};
    for (std::string word; words >> word;) emit(word.substr(0, 1), word);
  }
  void add(const Key& /*key*/, Total& total, Value word) const { ++total.at(word.size()); }
  void merge(const Key& /*key*/, Total& total, Total&& other) const {
    for (std::size_t at = 0; at < total.size(); ++at) total[at] += other[at];
  }
};

TEST_P(WithOptions, TextIsCutOnlyAfterADelimiter) {
  std::mt19937 rng(1);
  const std::string text = kit::testing::random_bytes(rng, 30'000, "abcabcabc \n");
  std::map<kit::SmallString, WordLengths::Total> expected;
  std::istringstream words(text);
  for (std::string word; words >> word;)
    ++expected[kit::SmallString(word.substr(0, 1))][word.size()];
  ASSERT_EQ(expected.size(), 3);

  const kit::testing::TempFolder folder;
  const std::vector files{folder.write("empty", ""), folder.write("text", text)};
  EXPECT_EQ(pairs(engine.run(WordLengths{}, Text(text, " \n"))), pairs(expected));
  EXPECT_EQ(pairs(engine.run(WordLengths{}, TextFiles(files, " \n"))), pairs(expected));
  EXPECT_EQ(pairs(engine.run(WordLengths{}, TextFiles(files, ""))), pairs(expected));
}

// Its keys and values own memory, so AddressSanitizer sees any that are lost on the way out.
struct Throws {
  using Key = std::string;
  using Value = std::shared_ptr<int>;
  std::string where;
  mutable std::atomic<int> comparisons = 0;

  void fail_in(const char* step, bool now = true) const {
    if (now && where == step) throw std::runtime_error(step);
  }
  void map(Numbers numbers, auto& emit) const {
    for (const int number : numbers) {
      fail_in("map", number == 4000);
      emit("a key too long to be inline " + std::to_string(number % 5000), std::make_shared<int>());
    }
  }
  void combine(Value& /*total*/, const Value& /*more*/) const { fail_in("combine"); }
  Value reduce(const Key& key, Value value) const {
    fail_in("reduce", key.ends_with("777"));
    return value;
  }
  bool key_before(const Key& a, const Key& b) const {
    fail_in("early comparison", ++comparisons == 5000);
    fail_in("late comparison", comparisons >= 30'000);
    return a < b;
  }
};

TEST_P(WithOptions, AnExceptionReachesTheCallerAndTheEngineCarriesOn) {
  std::vector<int> numbers(6000);
  std::iota(numbers.begin(), numbers.end(), 0);
  for (const char* where : {"map", "combine", "reduce", "early comparison", "late comparison"}) {
    EXPECT_EQ(error_of([&] { engine.run(Throws{where}, Array(numbers)); }), where);
  }
  EXPECT_EQ(engine.run(Throws{}, Array(numbers)).size(), 5000);
}

struct Nests {
  using Key = int;
  using Value = int;
  Engine& engine;
  void map(Numbers numbers, auto& /*emit*/) const { engine.run(Count{}, Array(numbers)); }
};

TEST(Engine, RefusesAJobInsideAJob) {
  Engine engine;
  const std::vector numbers{1};
  EXPECT_THAT(error_of([&] { engine.run(Nests{engine}, Array(numbers)); }), HasSubstr("one job"));
  EXPECT_EQ(engine.run(Count{}, Array(numbers)).size(), 1);
}

// A count that knows how many of its kind exist. For one thread.
struct Tracked {
  static inline long alive = 0;
  static inline long most_alive = 0;
  long count;

  Tracked(long initial = 0) : count(initial) { most_alive = std::max(most_alive, ++alive); }
  Tracked(const Tracked& other) : Tracked(other.count) {}
  Tracked& operator=(const Tracked&) = default;
  ~Tracked() { --alive; }
};

// Each key comes back only after all the others, which defeats the table and takes the spill path.
struct RoundRobin {
  static constexpr std::size_t keys = 70'000;
  using Key = std::size_t;
  using Value = Tracked;
  void map(Range range, auto& emit) const {
    for (std::size_t at = range.begin; at < range.end; ++at) emit(at % keys, 1);
  }
  void combine(Value& total, const Value& more) const { total.count += more.count; }
};

TEST(Engine, WithACombinerMemoryFollowsTheKeysAndNotTheInput) {
  constexpr long rounds = 36;
  {
    const auto results =
        Engine({.threads = 1}).run(RoundRobin{}, Indices(rounds * RoundRobin::keys, 9999));
    ASSERT_EQ(results.size(), RoundRobin::keys);
    for (const auto& [key, total] : results) ASSERT_EQ(total.count, rounds);
  }
  EXPECT_LT(Tracked::most_alive, rounds * RoundRobin::keys / 2);
  EXPECT_EQ(Tracked::alive, 0);
}

TEST(Splitters, CountInSixtyFourBits) {
  const Indices indices((std::size_t{5} << 32) + 1, std::size_t{1} << 32);
  EXPECT_EQ(indices.tasks(), 6);
  EXPECT_EQ(indices.range(5).begin, std::size_t{5} << 32);
  EXPECT_EQ(indices.range(5).size(), 1);
}

TEST(Splitters, FileRecordsAreWholeAndMustAllBeThere) {
  const kit::testing::TempFolder folder;
  const kit::InputFile file(folder.write("records", "##aaabbbccc!"));
  FileRecords records(file, 2, 3, 3);
  std::string buffer;
  ASSERT_EQ(records.split(7), 2);
  EXPECT_EQ(records.chunk(0, buffer), "aaabbb");
  EXPECT_EQ(records.chunk(1, buffer), "ccc");
  EXPECT_THAT(error_of([&] { FileRecords(file, 2, 4, 3); }), HasSubstr("cut short"));
}

TEST(Sort, CopesWithAnyArrangement) {
  std::vector<std::vector<int>> inputs{random_numbers(3000, 1 << 30), random_numbers(3000, 2)};
  auto rising = inputs[0];
  std::sort(rising.begin(), rising.end());
  inputs.push_back(rising);
  inputs.emplace_back(rising.rbegin(), rising.rend());
  for (auto& input : inputs) {
    auto expected = input;
    std::sort(expected.begin(), expected.end());
    detail::quicksort(std::span(input), std::less<>());
    EXPECT_EQ(input, expected);
  }
}

}  // namespace
}  // namespace phoenix
