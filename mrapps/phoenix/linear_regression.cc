// Fits a line to points. There is a single key, and its value is a struct.
#include <fmt/core.h>

#include "kernels.h"
#include "kit/error.h"
#include "phoenix/program.h"

namespace {

struct Regression {
  using Key = int;
  using Value = kernels::Sums;

  std::size_t key_count() const { return 1; }

  void map(std::string_view points, auto& emit) const { emit(0, kernels::sum_points(points)); }

  // Integers, so the totals are exact in whatever order they are added.
  void combine(Value& total, const Value& more) const { total += more; }
};

void print_fit(const kernels::Sums& sum, std::int64_t count) {
  fmt::print("SX {}\nSY {}\nSXX {}\nSYY {}\nSXY {}\n", sum.x, sum.y, sum.xx, sum.yy, sum.xy);
  // The two products can pass 64 bits, and nearly cancel.
  const auto spread = [&](std::int64_t ab, std::int64_t a, std::int64_t b) {
    return static_cast<double>(__int128_t{count} * ab - __int128_t{a} * b);
  };
  const double xx = spread(sum.xx, sum.x, sum.x);
  const double yy = spread(sum.yy, sum.y, sum.y);
  const double xy = spread(sum.xy, sum.x, sum.y);
  if (xx == 0) return fmt::print("no line fits: every point has the same x\n");
  const double slope = xy / xx;
  fmt::print("slope {:.9g}\nintercept {:.9g}\n", slope, (sum.y - slope * sum.x) / count);
  fmt::print("r2 {:.9g}\n", yy == 0 ? 1 : xy * xy / (xx * yy));
}

}  // namespace

int main(int argc, char** argv) {
  std::string name;
  kit::CommandLine command("Prints five sums, and the slope, intercept and r2 of the best line.");
  command.text("FILE", name, "Points, each two signed bytes: x, then y");
  return phoenix::run_program(command, argc, argv, [&](phoenix::Engine& engine) {
    const kit::InputFile file(name);
    if (file.size() == 0) kit::fail("{} is empty: there are no points to fit", name);
    if (file.size() % 2 != 0) kit::fail("{} is cut short: its last point has no y", name);
    const std::uint64_t count = file.size() / 2;
    const auto results = engine.run(Regression{}, phoenix::FileRecords(file, 0, count, 2));
    print_fit(results.front().value, static_cast<std::int64_t>(count));
  });
}
