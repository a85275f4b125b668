// Kernels over streams of bytes.
#include <algorithm>
#include <cstring>

#include "kernels.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/bytes.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/multiply_add.h"

HWY_BEFORE_NAMESPACE();
namespace kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Adds `amount` to the bytes from `low` to `high`.
void add_within(std::string_view text, std::uint8_t low, std::uint8_t high, std::uint8_t amount,
                char* changed) {
  const HWY_FULL(std::uint8_t) d;
  const auto* in = reinterpret_cast<const std::uint8_t*>(text.data());
  auto* out = reinterpret_cast<std::uint8_t*>(changed);
  std::size_t at = 0;
  for (; at + hn::Lanes(d) <= text.size(); at += hn::Lanes(d)) {
    const auto bytes = hn::LoadU(d, in + at);
    const auto within = hn::Eq(bytes, hn::Min(hn::Max(bytes, hn::Set(d, low)), hn::Set(d, high)));
    hn::StoreU(hn::Add(bytes, hn::IfThenElseZero(within, hn::Set(d, amount))), d, out + at);
  }
  for (; at < text.size(); ++at) out[at] = in[at] + (in[at] >= low && in[at] <= high ? amount : 0);
}

// Adds up products of 16-bit lanes in 32-bit lanes.
#define ADD_PRODUCTS(sum, a, b) multiply_add(wide, a, b, sum, sum##_odd)
#define TOTAL(sum) hn::GetLane(hn::SumOfLanes(wide, hn::Add(sum, sum##_odd)))

// `count` is at most 2^16, so no sum can pass 31 bits.
Sums sum_some_points(const char* points, std::size_t count) {
  const HWY_FULL(std::int32_t) wide;
  const hn::ScalableTag<std::int16_t> narrow;
  const auto one = hn::Set(narrow, 1);
  auto x = hn::Zero(wide), y = x, xx = x, yy = x, xy = x;
  auto x_odd = x, y_odd = x, xx_odd = x, yy_odd = x, xy_odd = x;
  std::size_t at = 0;
  for (; at + hn::Lanes(narrow) <= count; at += hn::Lanes(narrow)) {
    const auto both = hn::LoadU(narrow, reinterpret_cast<const std::int16_t*>(points) + at);
    const auto xs = hn::ShiftRight<8>(hn::ShiftLeft<8>(both));
    const auto ys = hn::ShiftRight<8>(both);
    ADD_PRODUCTS(x, xs, one);
    ADD_PRODUCTS(y, ys, one);
    ADD_PRODUCTS(xx, xs, xs);
    ADD_PRODUCTS(yy, ys, ys);
    ADD_PRODUCTS(xy, xs, ys);
  }
  Sums sums{TOTAL(x), TOTAL(y), TOTAL(xx), TOTAL(yy), TOTAL(xy)};
  for (const auto* rest = reinterpret_cast<const std::int8_t*>(points); at < count; ++at) {
    const std::int8_t* point = rest + 2 * at;
    sums += {point[0], point[1], point[0] * point[0], point[1] * point[1], point[0] * point[1]};
  }
  return sums;
}

}  // namespace kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernels {
namespace {

HWY_EXPORT(add_within);
HWY_EXPORT(sum_some_points);

std::string_view copy_adding(std::string_view text, std::uint8_t low, std::uint8_t high,
                             std::uint8_t amount, std::string& buffer) {
  if (buffer.size() < text.size()) buffer.resize(text.size());
  HWY_DYNAMIC_DISPATCH(add_within)(text, low, high, amount, buffer.data());
  return {buffer.data(), text.size()};
}

}  // namespace

std::string_view to_upper(std::string_view text, std::string& buffer) {
  return copy_adding(text, 'a', 'z', static_cast<std::uint8_t>('A' - 'a'), buffer);
}

std::string_view add_to_each(std::string_view text, char amount, std::string& buffer) {
  return copy_adding(text, 0, 255, amount, buffer);
}

Sums sum_points(std::string_view points) {
  constexpr std::size_t batch = 2 << 16;
  Sums sums;
  for (std::size_t at = 0; at < points.size(); at += batch) {
    const std::string_view some = points.substr(at, batch);
    sums += HWY_DYNAMIC_DISPATCH(sum_some_points)(some.data(), some.size() / 2);
  }
  return sums;
}

// Two pixels are three pairs: blue and green, red and blue, green and red.
constexpr std::size_t first_channel[] = {0, 2, 1};
constexpr std::size_t second_channel[] = {1, 0, 2};

void ColourCounter::add(std::string_view pixels) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(pixels.data());
  std::uint8_t* const pairs = pairs_.data();
  std::size_t at = 0;
  for (; at + 24 <= pixels.size(); at += 24) {
#pragma GCC unroll 12
    for (std::size_t lane = 0; lane < 12; ++lane) {
      std::uint16_t pair = 0;
      std::memcpy(&pair, bytes + at + 2 * lane, 2);
      if (++pairs[(lane % 3 << 16) + pair] == 0) [[unlikely]] {
        singles_[256 * first_channel[lane % 3] + pair % 256] += 256;
        singles_[256 * second_channel[lane % 3] + pair / 256] += 256;
      }
    }
  }
  for (; at < pixels.size(); ++at) ++singles_[at % 3 * 256 + bytes[at]];
}

std::array<std::uint64_t, 3 * 256> ColourCounter::counts() const {
  auto counts = singles_;
  for (std::size_t table = 0; table < 3; ++table) {
    std::uint16_t firsts[256] = {};
    for (std::size_t second = 0; second < 256; ++second) {
      const std::uint8_t* row = &pairs_[(table << 16) + 256 * second];
      std::uint16_t total = 0;
      for (std::size_t first = 0; first < 256; ++first) {
        firsts[first] += row[first];
        total += row[first];
      }
      counts[256 * second_channel[table] + second] += total;
    }
    for (std::size_t first = 0; first < 256; ++first)
      counts[256 * first_channel[table] + first] += firsts[first];
  }
  return counts;
}

}  // namespace kernels
#endif
