// Multiplies two matrices. No built-in splitter fits, so this shows how to write one.
#include <fmt/core.h>

#include <numeric>

#include "kernels.h"
#include "kit/error.h"
#include "phoenix/program.h"

namespace {

using Matrix = kit::LargeMemory<std::uint32_t>;  // Unsigned, so that arithmetic wraps.

// Cuts the product into rectangles whose part of B fits in the cache.
class Tiles {
 public:
  explicit Tiles(std::size_t n) : rows_(n, 384), columns_(n, kernels::panel_width) {}

  std::size_t split(std::size_t /*chunk_bytes*/) const { return rows_.tasks() * columns_.tasks(); }

  kernels::Tile chunk(std::size_t task, std::string& /*buffer*/) const {
    const phoenix::Range rows = rows_.range(task / columns_.tasks());
    const phoenix::Range columns = columns_.range(task % columns_.tasks());
    return {rows.begin, rows.size(), columns.begin, columns.size()};
  }

 private:
  phoenix::Indices rows_;
  phoenix::Indices columns_;
};

struct Multiply {
  using Key = int;
  using Value = std::uint32_t;

  const Matrix& a;
  const Matrix& b;
  std::size_t n;

  std::size_t key_count() const { return 1; }

  void map(kernels::Tile tile, auto& emit) const {
    const std::vector<std::uint32_t> cells = kernels::multiply(a.get(), b.get(), n, tile);
    emit(0, std::accumulate(cells.begin(), cells.end(), Value{0}));
  }

  void combine(Value& total, Value more) const { total += more; }
};

// Reading takes a good part of the time, so that is a job too: one with a map and no results.
struct Load {
  using Key = int;
  using Value = int;

  const kit::InputFile& file;
  char* into;

  void map(phoenix::Range bytes, auto& /*emit*/) const {
    file.read(bytes.begin, bytes.size(), into + bytes.begin);
  }
};

Matrix read_matrix(phoenix::Engine& engine, const std::string& name, std::size_t n) {
  const kit::InputFile file(name);
  if (const std::size_t bytes = n * n * sizeof(std::uint32_t); file.size() != bytes) {
    kit::fail("{} has {} bytes, but a {} x {} matrix of int32 has {}", name, file.size(), n, n,
              bytes);
  }
  Matrix matrix = kit::large_memory<std::uint32_t>(n * n);
  engine.run(Load{file, reinterpret_cast<char*>(matrix.get())},
             phoenix::Indices(file.size(), kit::huge_page_size));
  return matrix;
}

}  // namespace

int main(int argc, char** argv) {
  int n = 0;
  std::string first;
  std::string second;
  kit::CommandLine command("Computes A x B, and prints the sum of its cells, wrapped to an int32.");
  command.number("N", n, 1, 1'000'000, "Rows and columns", kit::CommandLine::Need::required);
  command.text("A", first, "Raw int32, row by row");
  command.text("B", second, "Likewise");
  return phoenix::run_program(command, argc, argv, [&](phoenix::Engine& engine) {
    const Matrix a = read_matrix(engine, first, n);
    const Matrix b = read_matrix(engine, second, n);
    const auto results = engine.run(Multiply{a, b, std::size_t(n)}, Tiles(n));
    fmt::print("sum {}\n", static_cast<std::int32_t>(results.front().value));
  });
}
