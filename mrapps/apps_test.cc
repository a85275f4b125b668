#include <map>
#include <vector>

#include "common/text.h"
#include "kit/groups.h"
#include "kit/map_file.h"
#include "kit/testing/support.h"
#include "runtime/plugin.h"

namespace kit::testing {
namespace {

using namespace std::string_view_literals;
using ::testing::ElementsAre;

std::vector<std::string> words(std::string_view text) {
  std::vector<std::string> found;
  apps::for_each_word(text, [&](std::string_view word) { found.emplace_back(word); });
  std::vector<std::string> looped;
  for (const std::string_view word : apps::Words(text)) looped.emplace_back(word);
  EXPECT_EQ(looped, found);
  return found;
}

std::string run(const std::string& name, const std::map<std::string, std::string>& files) {
  const App app = load_app(BUILD_DIR "/mrapps/" + name + ".so");
  Groups groups(app);
  for (const auto& [file, contents] : files) map_piece(app, file, {contents}, groups);
  std::string output;
  groups.emit_reduced([&](auto key, auto value) { output += fmt::format("{} {}\n", key, value); });
  return output;
}

TEST(Words, AreRunsOfLettersInAscii) {
  std::mt19937 rng(1);
  for (int round = 0; round < 300; ++round) {
    const std::string alphabet =
        std::string(rng() % 2 == 0 ? 0 : rng() % 9000, 'q') + "azAZ@[`{' 1\n";
    const std::string text = random_bytes(rng, round < 200 ? 200 : 13'000, alphabet);
    std::vector<std::string> expected(1);
    for (const char byte : text) {
      if (std::isalpha(byte) != 0) {
        expected.back() += byte;
      } else if (!expected.back().empty()) {
        expected.emplace_back();
      }
    }
    if (expected.back().empty()) expected.pop_back();
    ASSERT_EQ(words(text), expected);
  }
}

TEST(Words, AreUnicodeLettersWithTheirMarksInNfc) {
  EXPECT_THAT(words("\ufeffcaf\u00e9—cafe\u0301’s"), ElementsAre("café", "café", "s"));
  EXPECT_THAT(words("हिन्दी 日本語、Привет😀x"), ElementsAre("हिन्दी", "日本語", "Привет", "x"));
  EXPECT_THAT(words("\u1112\u1161\u11ab \u212b \u0301a"), ElementsAre("\ud55c", "\u00c5", "a"));
}

TEST(Words, AreTheSameWhereverALongTextIsCutIntoBatches) {
  const std::vector<std::string> parts{"a", " ", "é", "e\u0301", "\u0301", "日", "、", "😀"};
  std::mt19937 rng(1);
  for (int round = 0; round < 40; ++round) {
    std::string text(round % 2 == 0 ? 0 : 5000, ' ');
    while (text.size() < 12'000) text += parts[rng() % parts.size()];
    EXPECT_FALSE(words(text).empty());  // `words` compares the loop with for_each_word.
    EXPECT_THAT(error_of([&] { run("wc", {{"in", text + "\xff"}}); }),
                HasSubstr(fmt::format("in: byte {}:", text.size())));
  }
  std::string densest;
  for (int count = 0; count < 5000; ++count) densest += "a ";
  EXPECT_EQ(words(densest).size(), 5000);
}

TEST(Apps, WcCountsAndKeepsCase) {
  EXPECT_EQ(run("wc", {{"a", "the The the"}, {"b", "the"}, {"c", ""}}), "The 1\nthe 3\n");
}

TEST(Apps, IndexerNamesEachFileOnce) {
  EXPECT_EQ(run("indexer", {{"b", "x y x"}, {"a", "x"}}), "x 2 a,b\ny 1 b\n");
}

TEST(Apps, NocrashReportsFacts) {
  EXPECT_EQ(run("nocrash", {{"one", "\xff"}, {"b", ""}}), "a b one\nb 1 3\nc 0 1\nd xyzzy xyzzy\n");
}

TEST(Apps, GrepTakesLinesHoweverTheyEnd) {
  EXPECT_THAT(error_of([] { run("grep", {{"a", "x"}}); }), HasSubstr("set MR_GREP_PATTERN"));
  setenv("MR_GREP_PATTERN", "^h.t$", 1);
  EXPECT_EQ(run("grep", {{"a", "\ufeffhat\r\nhats\r\n\r\nhét\rhat"}}), "hat 2\nhét 1\n");
}

TEST(Apps, TextAppsRefuseWhatIsNotUtf8) {
  setenv("MR_GREP_PATTERN", "^h.t$", 1);
  for (const char* app : {"wc", "indexer", "grep"}) {
    for (const auto bad : {"ok \xe9t\xe9"sv, "ok \xff\xfe"sv, "abc\0d\0"sv, "ok \xc3"sv,
                           "ok \xed\xa0\x80"sv, "ok \xc0\xaf"sv}) {
      const std::string error = error_of([&] { run(app, {{"old.txt", std::string(bad)}}); });
      EXPECT_THAT(error, ::testing::AllOf(HasSubstr("old.txt: byte 3:"), HasSubstr("iconv")))
          << app;
    }
  }
}

}  // namespace
}  // namespace kit::testing
