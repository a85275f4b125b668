// Like nocrash, but a quarter of the calls kill the worker, and a quarter sleep for up to 12 s,
// which can exceed the default task timeout. MR_SEED=N makes one worker's choices repeatable, so
// give each worker another N. Without MR_SEED, the choices are random.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <thread>

#include "common/file_facts.h"
#include "common/reducers.h"
#include "kit/app.h"

namespace {

std::mt19937 make_dice() {
  const char* setting = std::getenv("MR_SEED");
  if (setting == nullptr) return std::mt19937(std::random_device()());
  const std::string_view text = setting;
  std::seed_seq seed(text.begin(), text.end());
  return std::mt19937(seed);
}

void tempt_fate() {
  thread_local std::mt19937 dice = make_dice();
  const auto roll = dice() % 4;
  if (roll == 0) {
    std::fputs("crash.so: this worker dies now\n", stderr);
    std::_Exit(1);
  }
  if (roll == 1) std::this_thread::sleep_for(std::chrono::milliseconds(dice() % 12000));
}

void map(std::string_view name, std::string_view contents, kit::Emit emit) {
  tempt_fate();
  apps::emit_file_facts(name, contents, emit);
}

std::string reduce(std::string_view key, kit::Values& values) {
  tempt_fate();
  return apps::join_sorted(key, values);
}

}  // namespace

MR_APP(.map = map, .reduce = reduce)
