// An app that counts words, and also obeys a few of them.
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "kit/app.h"

namespace {

// NOLINTNEXTLINE(misc-no-recursion)
int overflow_the_stack(int calls) {
  const volatile int depth = calls;  // Or the compiler would turn this into a loop.
  return depth < 0 ? 0 : overflow_the_stack(depth + 1) + depth;
}

void obey(std::string_view word) {
  if (word == "segv") std::raise(SIGSEGV);
  if (word == "abort") std::abort();
  if (word == "overflow") std::exit(overflow_the_stack(0));
  if (word == "exit") std::exit(3);
  if (word == "kill") std::raise(SIGKILL);
}

// "<NAME" stands for the first word of that file. A named pipe makes the map wait for the test.
void map(std::string_view /*name*/, std::string_view contents, kit::Emit emit) {
  std::istringstream words{std::string(contents)};
  for (std::string word; words >> word;) {
    if (word.starts_with('<') && !(std::ifstream(word.substr(1)) >> word)) {
      throw std::runtime_error("cannot read " + word);
    }
    obey(word);
    emit(word, "1");
  }
}

// The key "late-WORD" obeys WORD here.
std::string reduce(std::string_view key, kit::Values& values) {
  if (key.starts_with("late-")) obey(key.substr(key.find('-') + 1));
  int count = 0;
  for ([[maybe_unused]] const std::string_view value : values) ++count;
  return std::to_string(count);
}

}  // namespace

MR_APP(.map = map, .reduce = reduce)
