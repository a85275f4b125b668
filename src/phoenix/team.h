// Runs the tasks of one phase on the pool. This is all of the engine that is not a template.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "phoenix/options.h"
#include "phoenix/thread_pool.h"
#include "phoenix/topology.h"

namespace phoenix {

enum class Phase { split, map, reduce, merge };

// Where the time went, added up over all jobs so far.
struct Stats {
  struct Thread {
    double seconds = 0;  // Spent on tasks.
    std::size_t tasks = 0;
    std::size_t stolen = 0;
  };
  struct OfPhase {
    double seconds = 0;  // On the wall clock.
    std::vector<Thread> threads;
  };

  std::array<OfPhase, 4> phases;  // By Phase.

  const OfPhase& operator[](Phase phase) const { return phases[static_cast<std::size_t>(phase)]; }
  std::string to_string() const;
};

class Team {
 public:
  // Throws if an option is negative, or skips all the processors.
  explicit Team(const Options& options);

  // The options in use, with the real value of each default.
  const Options& options() const { return options_; }
  const Stats& stats() const { return stats_; }
  std::size_t threads(Phase phase) const;

  using Work = std::function<void(std::size_t task, std::size_t thread)>;
  using Address = std::function<const void*(std::size_t task)>;

  // Calls `work` for each task from 0 up to `tasks`, on threads below threads(phase). If given,
  // `address` says what memory a task will read.
  // If tasks throw, this throws what the lowest-numbered of them threw, as a loop would have.
  void for_each(Phase phase, std::size_t tasks, const Work& work, const Address& address = {});

 private:
  void place_new(std::size_t thread, pthread_t handle) const;
  void bind(std::size_t thread, pthread_t handle) const;

  Topology topology_;
  std::vector<Topology::Processor> processors_;  // Those that the options allow.
  Options options_;
  Stats stats_;
  ThreadPool pool_;
};

}  // namespace phoenix
