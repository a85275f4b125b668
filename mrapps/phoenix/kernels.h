// The inner loops of the examples. They are tuned, and know nothing of the engine. Each is compiled
// for several instruction sets, and Highway picks the best one at run time.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kit/table/huge_pages.h"

namespace kernels {

// kernels/bytes.cc

// Each returns a changed copy of `text`, which lives in `buffer`.
std::string_view to_upper(std::string_view text, std::string& buffer);
std::string_view add_to_each(std::string_view text, char amount, std::string& buffer);

// Counts each level of each channel in three-byte pixels. It is bound by one store for each count,
// so it counts pairs of bytes, and takes them apart at the end: give it several megabytes in all.
class ColourCounter {
 public:
  void add(std::string_view pixels);
  std::array<std::uint64_t, 3 * 256> counts() const;

 private:
  std::vector<std::uint8_t> pairs_ = std::vector<std::uint8_t>(3 << 16);  // Small, for the cache.
  std::array<std::uint64_t, 3 * 256> singles_{};  // Takes what overflows there.
};

struct Sums {
  std::int64_t x = 0, y = 0, xx = 0, yy = 0, xy = 0;

  void operator+=(const Sums& more) {
    *this = {x + more.x, y + more.y, xx + more.xx, yy + more.yy, xy + more.xy};
  }
};

// Each point is two signed bytes, x and then y.
Sums sum_points(std::string_view points);

// kernels/matrices.cc

// Vector loops run past the end of their data by up to this many numbers.
inline constexpr std::size_t padding = 64;

// Stored by coordinate, so that one vector holds the same coordinate of many points.
struct Points {
  Points(std::size_t count, std::size_t dimension_count)
      : dimensions(dimension_count), stride(count), cells(count * dimensions + padding) {}
  std::int32_t& at(std::size_t point, std::size_t d) { return cells[d * stride + point]; }
  const std::int32_t& at(std::size_t point, std::size_t d) const {
    return cells[d * stride + point];
  }

  std::size_t dimensions;
  std::size_t stride;
  kit::LargeVector<std::int32_t> cells;
};

// For `count` points from `first`, the number of the nearest mean. The lowest wins a tie.
std::vector<std::int32_t> nearest_means(const Points& points, std::size_t first, std::size_t count,
                                        std::span<const std::int32_t> means);

// Numbers from -127 to 127, with zeros to fill whole tiles of rows and whole vectors of columns.
// A row is undefined until start_row, so that threads can share the work of faulting its pages in.
class ShortMatrix {
 public:
  static constexpr std::size_t tile = 4;

  ShortMatrix(std::size_t row_count, std::size_t column_count)
      : rows(row_count),
        columns(column_count),
        stride((columns + 31) / 32 * 32),
        cells_(kit::large_memory<std::int16_t>((rows + tile) * stride)) {
    for (std::size_t at = rows; at % tile != 0; ++at) start_row(at);
  }
  std::span<std::int16_t> start_row(std::size_t at) {
    std::fill_n(cells_.get() + at * stride, stride, 0);
    return {cells_.get() + at * stride, columns};
  }
  const std::int16_t* row(std::size_t at) const { return cells_.get() + at * stride; }

  const std::size_t rows;
  const std::size_t columns;
  const std::size_t stride;

 private:
  kit::LargeMemory<std::int16_t> cells_;
};

// The dot products of the tile of rows from `i` with the tile from `j`, row by row.
using DotProducts = std::array<std::int64_t, ShortMatrix::tile * ShortMatrix::tile>;
DotProducts dot_products(const ShortMatrix& matrix, std::size_t i, std::size_t j);

inline constexpr std::size_t panel_width = 64;

struct Tile {
  std::size_t first_row, rows, first_column, columns;  // At most panel_width columns.
};

// One tile of the product of two n x n matrices, row by row.
std::vector<std::uint32_t> multiply(const std::uint32_t* a, const std::uint32_t* b, std::size_t n,
                                    Tile tile);

}  // namespace kernels
