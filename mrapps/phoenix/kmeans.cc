// Clusters points by Lloyd's method: one job for each round, all on the same engine and threads.
#include <fmt/core.h>

#include <set>

#include "kernels.h"
#include "kit/error.h"
#include "phoenix/program.h"
#include "rand.h"

namespace {

// Gives each point to its nearest mean, and adds up each cluster.
struct Round {
  // Cluster c has the keys from c * (dimensions + 1): the sum of each coordinate, then its size.
  // The last key of all counts the points that have moved.
  using Key = std::size_t;
  using Value = std::int64_t;

  const kernels::Points& points;
  std::span<const std::int32_t> means;  // One after another.
  std::span<std::int32_t> cluster_of;   // Each task changes only its own points.

  Key sum_key(std::size_t cluster, std::size_t d) const {
    return cluster * (points.dimensions + 1) + d;
  }
  Key size_key(std::size_t cluster) const { return sum_key(cluster, points.dimensions); }
  Key moved_key() const { return sum_key(means.size() / points.dimensions, 0); }
  std::size_t key_count() const { return moved_key() + 1; }

  // Emits only what changes, which after the first few rounds is little.
  void map(phoenix::Range range, auto& emit) const {
    const auto count_in = [&](std::size_t point, std::size_t cluster, int sign) {
      for (std::size_t d = 0; d < points.dimensions; ++d) {
        emit(sum_key(cluster, d), sign * points.at(point, d));
      }
      emit(size_key(cluster), sign);
    };
    const auto nearest = kernels::nearest_means(points, range.begin, range.size(), means);
    for (std::size_t point = range.begin; point < range.end; ++point) {
      const int now = nearest[point - range.begin];
      if (cluster_of[point] == now) continue;
      if (const int was = std::exchange(cluster_of[point], now); was >= 0) count_in(point, was, -1);
      count_in(point, now, +1);
      emit(moved_key(), 1);
    }
  }

  void combine(Value& total, Value more) const { total += more; }
};

void cluster(phoenix::Engine& engine, std::size_t count, std::size_t clusters,
             std::size_t dimensions) {
  if (std::max(count, clusters) * dimensions > 1'000'000'000) {
    kit::fail("the limit is a billion coordinates");
  }
  kit::LargeVector<std::uint32_t> drawn((count + clusters) * dimensions);
  fill_with_rand(drawn, 0);
  auto next = drawn.begin();
  kernels::Points points(count, dimensions);
  for (std::size_t point = 0; point < count; ++point) {
    for (std::size_t d = 0; d < dimensions; ++d) points.at(point, d) = int(*next++ % 1000);
  }
  std::vector<std::int32_t> means(clusters * dimensions);
  for (std::int32_t& coordinate : means) coordinate = int(*next++ % 1000);

  std::vector<std::int32_t> cluster_of(count, -1);
  const Round round{points, means, cluster_of};
  std::vector<std::int64_t> totals(round.key_count());
  std::set<std::vector<std::int32_t>> earlier;  // Truncated means can go round in a circle.
  int rounds = 0;
  do {
    ++rounds;
    totals[round.moved_key()] = 0;
    const auto changes = engine.run(round, phoenix::Indices(count, 1024));
    for (const auto& [key, change] : changes) totals[key] += change;
    if (!earlier.insert(means).second) break;
    for (std::size_t c = 0; c < clusters; ++c) {
      const std::int64_t size = totals[round.size_key(c)];
      for (std::size_t d = 0; d < dimensions && size > 0; ++d) {
        means[c * dimensions + d] = static_cast<std::int32_t>(totals[round.sum_key(c, d)] / size);
      }
    }
  } while (totals[round.moved_key()] > 0);

  fmt::print("rounds {}{}\n", rounds, totals[round.moved_key()] > 0 ? " (in a cycle)" : "");
  for (std::size_t at = 0; at < means.size(); ++at) {
    fmt::print("{}{}", means[at], (at + 1) % dimensions == 0 ? '\n' : ' ');
  }
}

}  // namespace

int main(int argc, char** argv) {
  int points = 100'000;
  int clusters = 100;
  int dimensions = 3;
  kit::CommandLine command(
      "Clusters pseudo-random points. Prints the rounds taken, and the means.");
  command.number("--points", points, 1, 1'000'000'000, "How many points");
  command.number("--clusters", clusters, 1, 1'000'000, "How many means");
  // With more, a squared distance might not fit in 31 bits.
  command.number("--dimensions", dimensions, 1, 2000, "Coordinates of each point");
  return phoenix::run_program(command, argc, argv, [&](phoenix::Engine& engine) {
    cluster(engine, points, clusters, dimensions);
  });
}
