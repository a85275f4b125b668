#include "common/runs.h"

#include <cstring>

// Highway compiles this file once for each instruction set, and picks the best when it first runs.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/runs.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace apps::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Bytes = HWY_CAPPED(std::int8_t, 64);  // Signed, so the bytes that are not ASCII are negative.

// Returns a bit for each of 64 bytes, set if it belongs in a run.
HWY_INLINE std::uint64_t classify(const char* text, RunOf kind) {
  const Bytes d;
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < 64; at += hn::Lanes(d)) {
    const auto bytes = hn::LoadU(d, reinterpret_cast<const std::int8_t*>(text + at));
    const auto lower = hn::Or(bytes, hn::Set(d, 0x20));
    const auto letter =
        hn::And(hn::Gt(lower, hn::Set(d, 'a' - 1)), hn::Lt(lower, hn::Set(d, 'z' + 1)));
    const auto is = [&](char byte) HWY_ATTR { return hn::Eq(bytes, hn::Set(d, byte)); };
    auto in_run = hn::Not(hn::Or(is('\n'), is('\r')));
    if (kind == RunOf::letters_and_apostrophes) in_run = hn::Or(letter, is('\''));
    if (kind == RunOf::letters_and_non_ascii) in_run = hn::Or(letter, hn::Lt(bytes, hn::Set(d, 1)));
    std::uint64_t some = 0;
    hn::StoreMaskBits(d, in_run, reinterpret_cast<std::uint8_t*>(&some));
    bits |= some << at;
  }
  return bits;
}

std::size_t find_edges(std::string_view block, RunOf kind, bool inside, std::uint32_t* edges) {
  std::size_t count = 0;
  std::uint64_t carry = inside ? 1 : 0;
  for (std::uint32_t at = 0; at < block.size(); at += 64) {
    const std::size_t left = block.size() - at;
    std::uint64_t bits = 0;
    std::uint64_t valid = ~std::uint64_t{0};
    if (left >= 64) {
      bits = classify(block.data() + at, kind);
    } else {
      char padded[64] = {};
      std::memcpy(padded, block.data() + at, left);
      bits = classify(padded, kind);
      valid >>= 64 - left;
    }
    const std::uint64_t changes = (bits ^ (bits << 1 | carry)) & valid;
    carry = bits >> 63;

    // Each set bit becomes an offset, with no loop that would end unpredictably.
    const HWY_CAPPED(std::uint32_t, 16) d;
#pragma GCC unroll 4
    for (std::uint32_t lane = 0; lane < 64; lane += hn::Lanes(d)) {
      const std::uint64_t some = changes >> lane;
      const auto chosen = hn::LoadMaskBits(d, reinterpret_cast<const std::uint8_t*>(&some));
      const auto offsets = hn::Add(hn::Iota(d, 0), hn::Set(d, at + lane));
      hn::StoreU(hn::Compress(offsets, chosen), d, edges + count);
      count += hn::CountTrue(d, chosen);
    }
  }
  return count;
}

const char* skip_ascii(const char* from, const char* end) {
  const Bytes d;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(d));
  for (; end - from >= lanes; from += lanes) {
    const auto bytes = hn::LoadU(d, reinterpret_cast<const std::int8_t*>(from));
    const auto first = hn::FindFirstTrue(d, hn::Lt(bytes, hn::Set(d, 1)));
    if (first >= 0) return from + first;
  }
  while (from != end && static_cast<std::int8_t>(*from) > 0) ++from;
  return from;
}

}  // namespace apps::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace apps {

HWY_EXPORT(find_edges);
HWY_EXPORT(skip_ascii);

std::size_t detail::find_edges(std::string_view block, RunOf kind, bool inside,
                               std::uint32_t* edges) {
  return HWY_DYNAMIC_DISPATCH(find_edges)(block, kind, inside, edges);
}

const char* skip_ascii(const char* from, const char* end) {
  return HWY_DYNAMIC_DISPATCH(skip_ascii)(from, end);
}

}  // namespace apps
#endif
