// The classic job: text in, a hash container with a combiner, and an order of its own.
#include <fmt/core.h>

#include "common/runs.h"
#include "kernels.h"
#include "not_utf16.h"
#include "phoenix/program.h"

namespace {

struct WordCount {
  using Key = kit::SmallString;
  using Value = std::uint64_t;

  void map(const phoenix::FileChunk& chunk, auto& emit) const {
    refuse_utf16(chunk);
    thread_local std::string buffer;  // The input is not ours to change.
    const std::string_view text = kernels::to_upper(chunk.bytes, buffer);
    apps::for_each_run(text, apps::RunOf::letters_and_apostrophes, [&](std::string_view word) {
      while (word.starts_with('\'')) word.remove_prefix(1);
      if (!word.empty()) emit(Key(word, text), 1);
    });
  }

  void combine(Value& total, Value count) const { total += count; }

  // The commonest first. The engine puts ties in the order of their keys.
  bool before(const auto& a, const auto& b) const { return a.value > b.value; }
};

}  // namespace

int main(int argc, char** argv) {
  std::string file;
  kit::CommandLine command(
      "Prints the ten commonest words. This is Phoenix's ASCII rule: letters are upper-cased,\n"
      "and a word is [A-Z][A-Z']*. For other text, use `mrphoenix wc.so`.");
  command.text("FILE", file, "ASCII text");
  return phoenix::run_program(command, argc, argv, [&](phoenix::Engine& engine) {
    const auto words = engine.run(WordCount{}, phoenix::TextFiles({file}, " \t\r\n"));

    std::uint64_t total = 0;
    for (const auto& [word, count] : words) total += count;
    for (const auto& [word, count] : words.first(std::min<std::size_t>(10, words.size()))) {
      fmt::print("{} {}\n", word.view(), count);
    }
    fmt::print("distinct {}\ntotal {}\n", words.size(), total);
  });
}
