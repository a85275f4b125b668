#include "runtime/streaming.h"

#include <map>
#include <set>
#include <sstream>

#include "kit/testing/support.h"

namespace kit::testing {
namespace {

using Results = std::map<std::string, std::string>;

std::string total_size(std::string_view /*key*/, Values& values) {
  std::size_t size = 0;
  for (const std::string_view value : values) size += 1 + value.size();
  return std::to_string(size);
}

std::string first(std::string_view /*key*/, Values& values) { return std::string(*values.begin()); }

Results reduce(const App& app, const std::string& text) {
  std::istringstream input(text);
  Results results;
  stream_reduce(app, input, [&](auto key, auto value) { results[std::string(key)] += value; });
  return results;
}

TEST(Streaming, AnyBytesSurviveSortingAsLines) {
  std::mt19937 rng(1);
  std::multiset<std::string> lines;
  Results expected;
  for (int count = 0; count < 3000; ++count) {
    const std::string key = random_bytes(rng, 3, std::string_view("\0\t\n\r \\x\xff", 8));
    const std::string& value = expected.try_emplace(key, random_bytes(rng, 9)).first->second;
    lines.insert(to_line(key, value));
  }
  std::string sorted;
  for (const std::string& line : lines) sorted += line;
  EXPECT_EQ(reduce({.reduce = first}, sorted), expected);
}

TEST(Streaming, ReduceGetsEveryValueOfAKey) {
  EXPECT_EQ(reduce({.reduce = total_size}, "\t\na\txy\r\na\t\\x00\n"),
            (Results{{"", "1"}, {"a", "5"}}));
  EXPECT_EQ(reduce({.reduce = total_size}, ""), Results{});
}

TEST(Streaming, BadLinesAreRefusedByNumber) {
  const auto refusal = [](const char* text) {
    return error_of([&] { reduce({.reduce = first}, text); });
  };
  EXPECT_THAT(refusal("b\t1\na\t1\n"), HasSubstr("line 2: the keys are out of order"));
  EXPECT_THAT(refusal("a\t1\nb 1\n"), HasSubstr("line 2 has no tab"));
  EXPECT_THAT(refusal("a\t1\nb\t1"), HasSubstr("line 2 is cut short"));
  for (const char* text : {"a\t\\\n", "a\t\\x4\n", "a\\xg0\t\n", "a\t\\n00\n"}) {
    EXPECT_THAT(refusal(text), HasSubstr("line 1 has a backslash"));
  }
}

TEST(Streaming, MapIsGivenPiecesOnlyWhereTheAppAllows) {
  App app{
      .map = [](std::string_view, std::string_view contents, Emit emit) { emit(contents, ""); }};
  const auto pieces = [&](const std::string& text) {
    std::istringstream input(text);
    std::vector<std::string> seen;
    stream_map(app, "in", input, [&](auto piece, auto) { seen.emplace_back(piece); });
    return seen;
  };
  const std::string line = std::string(200'000, 'x') + "\n";
  EXPECT_EQ(pieces(""), std::vector<std::string>{""});
  EXPECT_TRUE(pieces(line + line + "end") == std::vector{line + line + "end"});
  app.split_after = "\n";
  EXPECT_TRUE(pieces(line + line + "end") == (std::vector{line, line + "end"}));
}

}  // namespace
}  // namespace kit::testing
