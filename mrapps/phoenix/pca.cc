// The first steps of principal component analysis: two jobs, one feeding the other.
#include <fmt/core.h>

#include <numeric>

#include "kernels.h"
#include "kit/error.h"
#include "phoenix/program.h"
#include "rand.h"

namespace {

constexpr std::size_t band = 6 * kernels::ShortMatrix::tile;  // Rows for each task.

// Makes the matrix, and takes each row's mean from it. A job need not combine or reduce anything.
struct CentredRows {
  using Key = std::size_t;     // A row.
  using Value = std::int64_t;  // Its mean.

  kernels::ShortMatrix& matrix;  // Each task writes only its own rows.

  void map(phoenix::Range rows, auto& emit) const {
    thread_local std::vector<std::uint32_t> numbers;
    numbers.resize(rows.size() * matrix.columns);
    fill_with_rand(numbers, rows.begin * matrix.columns);
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      const auto drawn = std::span(numbers).subspan((row - rows.begin) * matrix.columns);
      const auto cells = matrix.start_row(row);
      for (std::size_t at = 0; at < cells.size(); ++at) cells[at] = std::int16_t(drawn[at] % 100);
      const auto mean =
          std::int16_t(std::accumulate(cells.begin(), cells.end(), Value{0}) / std::ssize(cells));
      for (std::int16_t& cell : cells) cell -= mean;
      emit(row, mean);
    }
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
  const phoenix::Indices bands(rows, band);
  const auto means = engine.run(CentredRows{matrix}, bands);

  std::int64_t total = 0;
  for (const auto& [row, sum] : engine.run(Covariance{matrix}, bands)) total += sum;
  fmt::print("covariance sum {}\nfirst mean {}\n", total, means.front().value.front());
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
