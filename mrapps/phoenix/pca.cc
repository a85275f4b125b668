// The first steps of principal component analysis: two jobs, one feeding the other.
#include <fmt/core.h>

#include <cstdlib>
#include <numeric>

#include "kernels.h"
#include "kit/error.h"
#include "phoenix/program.h"

namespace {

// One value for each key, so there is nothing to combine, and reduce does the division.
struct RowMeans {
  using Key = std::size_t;  // A row.
  using Value = std::int64_t;

  const kernels::ShortMatrix& matrix;

  void map(phoenix::Range rows, auto& emit) const {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      emit(row, std::accumulate(matrix.row(row).begin(), matrix.row(row).end(), Value{0}));
    }
  }

  Value reduce(Key /*row*/, const std::vector<Value>& sum) const {
    return sum.front() / static_cast<Value>(matrix.columns);
  }
};

// Adds up each row of the covariance matrix, from the diagonal on.
struct Covariance {
  using Key = std::size_t;  // A row.
  using Value = std::int64_t;

  const kernels::ShortMatrix& centred;

  std::size_t key_count() const { return centred.rows; }

  // A task's own rows stay in the cache while it goes past all the later ones.
  void map(phoenix::Range rows, auto& emit) const {
    constexpr std::size_t tile = kernels::ShortMatrix::tile;
    const auto divisor = static_cast<Value>(centred.columns - 1);
    for (std::size_t j = rows.begin; j < centred.rows; j += tile) {
      for (std::size_t i = rows.begin; i < rows.end && i <= j; i += tile) {
        const auto products = kernels::dot_products(centred, i, j);
        for (std::size_t at = 0; at < products.size(); ++at) {
          const std::size_t row = i + at / tile;
          const std::size_t other = j + at % tile;
          if (row <= other && other < centred.rows) emit(row, products[at] / divisor);
        }
      }
    }
  }

  void combine(Value& total, Value covariance) const { total += covariance; }
};

void analyse(phoenix::Engine& engine, std::size_t rows, std::size_t columns) {
  if (rows * columns > 2'000'000'000) kit::fail("the limit is two billion cells");
  kernels::ShortMatrix matrix(rows, columns);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::int16_t& cell : matrix.row(row)) cell = static_cast<std::int16_t>(std::rand() % 100);
  }

  const phoenix::Indices bands(rows, 8 * kernels::ShortMatrix::tile);
  for (const auto& [row, mean] : engine.run(RowMeans{matrix}, bands)) {
    const auto centre = static_cast<std::int16_t>(mean);
    for (std::int16_t& cell : matrix.row(row)) cell -= centre;
  }

  std::int64_t total = 0;
  for (const auto& [row, sum] : engine.run(Covariance{matrix}, bands)) total += sum;
  fmt::print("covariance sum {}\n", total);
}

}  // namespace

int main(int argc, char** argv) {
  int rows = 0;
  int columns = 0;
  kit::CommandLine command(
      "Prints the sum of the upper triangle of the covariance of a pseudo-random matrix's rows.");
  command.number("--rows", rows, 1, 1'000'000, "Variables", kit::CommandLine::Need::required);
  command.number("--columns", columns, 2, 100'000'000, "Samples", kit::CommandLine::Need::required);
  return phoenix::run_program(command, argc, argv,
                              [&](phoenix::Engine& engine) { analyse(engine, rows, columns); });
}
