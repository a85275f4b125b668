// examples_test.py tries only the best instruction set of this machine. This tries all that it has.
#include "kernels.h"

#include <hwy/highway.h>

#include <cstdlib>

#include "common/runs.h"
#include "kit/testing/support.h"
#include "rand.h"

namespace kernels {
namespace {

// What every kernel gives for one seeded input, with sizes that fill no vector exactly.
auto run_all() {
  std::mt19937 rng(1);
  std::string text(9001, '\0');
  for (char& byte : text) byte = static_cast<char>(rng());
  std::string buffer;
  std::string runs;
  for (const auto kind : {apps::RunOf::letters_and_apostrophes, apps::RunOf::letters_and_non_ascii,
                          apps::RunOf::line}) {
    apps::for_each_run(text, kind, [&](std::string_view run) { (runs += run) += '|'; });
  }
  runs += to_upper(text, buffer);
  runs += add_to_each(text, 5, buffer);
  const Sums sums = sum_points(text);

  Points points(77, 3);
  for (auto& cell : points.cells) cell = static_cast<int>(rng() % 5);
  ShortMatrix shorts(7, 45);
  for (std::size_t row = 0; row < shorts.rows; ++row) {
    for (auto& cell : shorts.start_row(row)) cell = static_cast<std::int16_t>(rng() % 255 - 127);
  }
  std::vector<std::uint32_t> square(70 * 70);
  for (auto& cell : square) cell = rng();
  return std::tuple(runs, sums.x, sums.y, sums.xx, sums.yy, sums.xy,
                    nearest_means(points, 2, 75, std::vector{1, 1, 1, 3, 3, 3, 1, 1, 1, 0, 4, 2}),
                    dot_products(shorts, 0, 4),
                    multiply(square.data(), square.data(), 70, {1, 69, 9, 61}));
}

TEST(Kernels, AgreeOnEveryInstructionSet) {
  const auto best = run_all();
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_TRUE(run_all() == best) << hwy::TargetName(target);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Rand, MatchesGlibcFromAnyPlace) {
  std::srand(1);
  std::vector<std::uint32_t> expected(100'000);
  for (auto& number : expected) number = std::rand();
  for (const std::size_t skipped : {0, 1, 30, 171, 99'900}) {
    for (const std::size_t count : {2, 100}) {
      std::vector<std::uint32_t> numbers(count);
      fill_with_rand(numbers, skipped);
      EXPECT_THAT(numbers, ::testing::ElementsAreArray(&expected[skipped], count));
    }
  }
}

}  // namespace
}  // namespace kernels
