// rand() returns r[i] / 2 from i = 344 on, where r[i] = r[i - 31] + r[i - 3], modulo 2^32.
// As that rule is linear, any r[n] is a fixed mix of the first 31, and we can jump straight to it.
#include "rand.h"

#include <algorithm>
#include <array>
#include <bit>

namespace {

constexpr std::size_t lag = 31;
constexpr std::size_t short_lag = 3;

// Stands for a number of steps: r[i + steps] is the sum of mix[k] * r[i + k], for any i.
using Mix = std::array<std::uint32_t, lag>;

// Returns the mix for twice as many steps, plus `extra`, which is 0 or 1.
Mix doubled(const Mix& mix, std::size_t extra) {
  std::array<std::uint32_t, 2 * lag> wide{};
  for (std::size_t a = 0; a < lag; ++a) {
    for (std::size_t b = 0; b < lag; ++b) wide[a + b + extra] += mix[a] * mix[b];
  }
  for (std::size_t k = wide.size() - 1; k >= lag; --k) {
    wide[k - lag] += wide[k];
    wide[k - short_lag] += wide[k];
  }
  Mix result{};
  std::copy_n(wide.begin(), lag, result.begin());
  return result;
}

}  // namespace

void fill_with_rand(std::span<std::uint32_t> numbers, std::uint64_t skipped) {
  // r[3] and on. The seed is spread over r[0] to r[30], and r[31] to r[33] repeat the first three.
  std::array<std::uint32_t, 2 * lag> early{};
  for (std::uint64_t i = 0, seed = 1; i < lag; ++i, seed = seed * 16807 % 2147483647) {
    early[(i + lag - 3) % lag] = seed;
  }
  for (std::size_t i = lag; i < early.size(); ++i) early[i] = early[i - lag] + early[i - short_lag];

  const std::uint64_t steps = 344 - 3 + skipped;
  Mix mix{1};
  for (auto bit = std::bit_floor(steps); bit > 0; bit /= 2)
    mix = doubled(mix, (steps & bit) != 0 ? 1 : 0);

  for (std::size_t i = 0; i < std::min(lag, numbers.size()); ++i) {
    numbers[i] = 0;
    for (std::size_t k = 0; k < lag; ++k) numbers[i] += mix[k] * early[i + k];
  }
  for (std::size_t i = lag; i < numbers.size(); ++i)
    numbers[i] = numbers[i - lag] + numbers[i - short_lag];
  for (std::uint32_t& number : numbers) number /= 2;
}
