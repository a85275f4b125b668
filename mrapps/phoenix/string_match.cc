// Looks for known passwords in a list of candidates, under a toy cipher. The job has state of its
// own, and map emits only now and then.
#include <fmt/core.h>

#include <array>
#include <unordered_map>

#include "common/runs.h"
#include "kernels.h"
#include "not_utf16.h"
#include "phoenix/program.h"

namespace {

constexpr char shift = 5;

class StringMatch {
 public:
  using Key = std::size_t;  // The number of a word.
  using Value = std::uint64_t;

  explicit StringMatch(const std::vector<std::string>& words) : secrets_(words.size()) {
    for (std::size_t number = 0; number < words.size(); ++number) {
      if (words[number].empty()) kit::fail("a word cannot be empty");
      const std::string_view secret = kernels::add_to_each(words[number], shift, secrets_[number]);
      numbers_.emplace(secret, number);
      might_match_[fingerprint(secret)] = true;
    }
  }

  std::size_t key_count() const { return secrets_.size(); }

  void map(const phoenix::FileChunk& chunk, auto& emit) const {
    refuse_utf16(chunk);
    std::string_view text = chunk.bytes;
    if (chunk.offset == 0 && text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
    thread_local std::string buffer;
    const char* const ciphered = kernels::add_to_each(text, shift, buffer).data();

    apps::for_each_run(text, apps::RunOf::line, [&](std::string_view plain) {
      const std::string_view line(ciphered + (plain.data() - text.data()), plain.size());
      if (!might_match_[fingerprint(line)]) [[likely]]
        return;
      const auto [first, last] = numbers_.equal_range(line);
      for (auto match = first; match != last; ++match) emit(match->second, 1);
    });
  }

  void combine(Value& total, Value count) const { total += count; }

 private:
  // Cheap, and tells most lines from every word.
  static std::size_t fingerprint(std::string_view text) {
    return (text.size() % 16) << 10 | (text.front() & 31) << 5 | (text.back() & 31);
  }

  std::vector<std::string> secrets_;
  std::unordered_multimap<std::string_view, std::size_t> numbers_;
  std::array<bool, 1 << 14> might_match_{};
};

}  // namespace

int main(int argc, char** argv) {
  std::string file;
  std::vector<std::string> words;
  kit::CommandLine command(
      "Adds 5 to each byte of each line, and counts the lines equal to each word so changed.");
  command.text("FILE", file, "One candidate on each line");
  command.texts("WORD", words, "Default: Helloworld howareyou ferrari whotheman",
                kit::CommandLine::Need::optional);
  return phoenix::run_program(command, argc, argv, [&](phoenix::Engine& engine) {
    if (words.empty()) words = {"Helloworld", "howareyou", "ferrari", "whotheman"};
    const auto found = engine.run(StringMatch(words), phoenix::TextFiles({file}, "\r\n"));

    std::vector<std::uint64_t> counts(words.size());  // A key that nobody emits has no result.
    for (const auto& [number, count] : found) counts[number] = count;
    for (std::size_t at = 0; at < words.size(); ++at) {
      fmt::print("{} {}\n", kit::printable(words[at]), counts[at]);
    }
  });
}
