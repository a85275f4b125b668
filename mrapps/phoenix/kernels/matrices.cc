// Kernels that reuse each number many times. Each keeps a small tile of sums in registers.
#include <algorithm>
#include <limits>

#include "kernels.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/matrices.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/multiply_add.h"

#define UNROLLED _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Ints = HWY_CAPPED(std::int32_t, 16);
using Unsigneds = HWY_CAPPED(std::uint32_t, 16);
using Shorts = HWY_CAPPED(std::int16_t, 32);

// How many vectors wide a tile is. AVX-512 has twice as many registers as the others.
constexpr std::size_t across = HWY_MAX_BYTES >= 64 && HWY_TARGET <= HWY_AVX3 ? 4 : 2;

void nearest_means(const Points& points, std::size_t first, std::size_t count,
                   std::span<const std::int32_t> means, std::int32_t* nearest) {
  const Ints d;
  const std::size_t lanes = hn::Lanes(d);
  for (std::size_t at = 0; at < count; at += across * lanes) {
    hn::Vec<Ints> least[across], winner[across];
    UNROLLED for (std::size_t v = 0; v < across; ++v) {
      least[v] = hn::Set(d, std::numeric_limits<std::int32_t>::max());
      winner[v] = hn::Zero(d);
    }
    std::int32_t number = 0;
    for (const std::int32_t* mean = means.data(); mean != means.data() + means.size(); ++number) {
      hn::Vec<Ints> distance[across];
      UNROLLED for (auto& sum : distance) sum = hn::Zero(d);
      const std::int32_t* cells = &points.at(first + at, 0);
      for (std::size_t axis = 0; axis < points.dimensions; ++axis, ++mean) {
        UNROLLED for (std::size_t v = 0; v < across; ++v) {
          const auto along = hn::LoadU(d, cells + axis * points.stride + v * lanes);
          const auto gap = hn::Sub(along, hn::Set(d, *mean));
          distance[v] = hn::Add(distance[v], hn::Mul(gap, gap));
        }
      }
      UNROLLED for (std::size_t v = 0; v < across; ++v) {
        winner[v] = hn::IfThenElse(hn::Lt(distance[v], least[v]), hn::Set(d, number), winner[v]);
        least[v] = hn::Min(least[v], distance[v]);
      }
    }
    UNROLLED for (std::size_t v = 0; v < across; ++v) {
      hn::StoreU(winner[v], d, nearest + at + v * lanes);
    }
  }
}

void dot_products(const ShortMatrix& matrix, std::size_t i, std::size_t j, DotProducts& products) {
  constexpr std::size_t tile = ShortMatrix::tile;
  constexpr std::size_t batch = 1 << 16;  // So many products of 7-bit numbers fit in 31 bits.
  const Ints wide;
  const Shorts narrow;
  const std::size_t stride = matrix.stride;
  for (std::size_t begin = 0; begin < stride; begin += batch) {
    for (std::size_t skip = 0; skip < tile; skip += across) {
      const std::int16_t* left = matrix.row(i);
      const std::int16_t* right = matrix.row(j + skip);
      hn::Vec<Ints> sums[tile * across], odd_sums[tile * across];
      UNROLLED for (std::size_t s = 0; s < tile * across; ++s) sums[s] = odd_sums[s] =
          hn::Zero(wide);
      for (std::size_t at = begin; at < std::min(stride, begin + batch); at += hn::Lanes(narrow)) {
        UNROLLED for (std::size_t s = 0; s < tile * across; ++s) {
          const auto a = hn::Load(narrow, left + s / across * stride + at);
          const auto b = hn::Load(narrow, right + s % across * stride + at);
          multiply_add(wide, a, b, sums[s], odd_sums[s]);
        }
      }
      UNROLLED for (std::size_t s = 0; s < tile * across; ++s) {
        products[s / across * tile + skip + s % across] +=
            hn::GetLane(hn::SumOfLanes(wide, hn::Add(sums[s], odd_sums[s])));
      }
    }
  }
}

// Multiplies four rows by a panel of n x panel_width, into four rows of panel_width.
void multiply_panel(const std::uint32_t* const* rows, const std::uint32_t* panel, std::size_t n,
                    std::uint32_t* out) {
  const Unsigneds d;
  const std::size_t lanes = hn::Lanes(d);
  for (std::size_t column = 0; column < panel_width; column += across * lanes) {
    hn::Vec<Unsigneds> sums[4 * across];
    UNROLLED for (auto& sum : sums) sum = hn::Zero(d);
    for (std::size_t k = 0; k < n; ++k) {
      UNROLLED for (std::size_t s = 0; s < 4 * across; ++s) {
        const auto b = hn::Load(d, panel + k * panel_width + column + s % across * lanes);
        sums[s] = hn::Add(sums[s], hn::Mul(hn::Set(d, rows[s / across][k]), b));
      }
    }
    UNROLLED for (std::size_t s = 0; s < 4 * across; ++s) {
      hn::StoreU(sums[s], d, out + s / across * panel_width + column + s % across * lanes);
    }
  }
}

}  // namespace kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernels {

HWY_EXPORT(nearest_means);
HWY_EXPORT(dot_products);
HWY_EXPORT(multiply_panel);

std::vector<std::int32_t> nearest_means(const Points& points, std::size_t first, std::size_t count,
                                        std::span<const std::int32_t> means) {
  std::vector<std::int32_t> nearest(count + padding);
  HWY_DYNAMIC_DISPATCH(nearest_means)(points, first, count, means, nearest.data());
  nearest.resize(count);
  return nearest;
}

DotProducts dot_products(const ShortMatrix& matrix, std::size_t i, std::size_t j) {
  DotProducts products{};
  HWY_DYNAMIC_DISPATCH(dot_products)(matrix, i, j, products);
  return products;
}

std::vector<std::uint32_t> multiply(const std::uint32_t* a, const std::uint32_t* b, std::size_t n,
                                    Tile tile) {
  // The tile's columns of B, copied together so that they are read in order.
  thread_local kit::LargeVector<std::uint32_t> panel;
  panel.resize(n * panel_width);
  for (std::size_t k = 0; k < n; ++k) {
    std::copy_n(b + k * n + tile.first_column, tile.columns, &panel[k * panel_width]);
  }

  std::vector<std::uint32_t> cells(tile.rows * tile.columns);
  for (std::size_t row = 0; row < tile.rows; row += 4) {
    const std::size_t count = std::min<std::size_t>(4, tile.rows - row);
    const std::uint32_t* rows[4];
    for (std::size_t r = 0; r < 4; ++r) rows[r] = a + (tile.first_row + row + r % count) * n;
    std::uint32_t out[4 * panel_width];
    HWY_DYNAMIC_DISPATCH(multiply_panel)(rows, panel.data(), n, out);
    for (std::size_t r = 0; r < count; ++r) {
      std::copy_n(&out[r * panel_width], tile.columns, &cells[(row + r) * tile.columns]);
    }
  }
  return cells;
}

}  // namespace kernels
#endif
