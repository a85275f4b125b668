// MapReduce on the threads of one machine. job.h says what a job is, splitters.h what an input is.
//
//   phoenix::Engine engine;
//   for (const auto& [key, value] : engine.run(MyJob{}, phoenix::TextFiles(names, "\n"))) ...
#pragma once

#include <atomic>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "phoenix/detail/dense_container.h"
#include "phoenix/detail/hash_container.h"
#include "phoenix/detail/list_container.h"
#include "phoenix/detail/merge.h"
#include "phoenix/detail/mistakes.h"
#include "phoenix/job.h"
#include "phoenix/options.h"
#include "phoenix/results.h"
#include "phoenix/splitters.h"
#include "phoenix/team.h"

namespace phoenix {

// Each map thread has its own container, which is the `emit` that map is given. So a call to emit
// is inlined and takes no lock. A container splits its pairs into partitions. Later, `gather`
// visits each key of one partition, with the values that all the containers hold for that key.
template <class J>
using Container = std::conditional_t<
    HasDenseKeys<J>, detail::DenseContainer<J>,
    std::conditional_t<Combines<J>, detail::HashContainer<J>, detail::ListContainer<J>>>;

template <class J, class S>
concept Maps = requires(const J& job, const S& input, std::string& buffer, Container<J>& emit) {
  job.map(input.chunk(0, buffer), emit);
};

class Engine {
 public:
  explicit Engine(const Options& options = {}) : team_(options) {}

  // Runs one job, with the calling thread working too. The results do not depend on the number of
  // threads. If the job throws, so does this, and the engine can still be used. One job at a time.
  template <Job J, Splitter S>
    requires Maps<J, S>
  Results<ResultOf<J>> run(const J& job, S input) {
    detail::refuse_mistakes<J>();
    const auto turn = take_turn();
    // A pool of memory for each thread. The lists of every phase take their blocks from these.
    std::vector<detail::BlockPool> pools(
        std::max(team_.threads(Phase::map), team_.threads(Phase::reduce)));

    const std::size_t chunks = split(input);
    std::vector<Container<J>> containers = map_and_combine(job, input, chunks, pools);
    Queues<J> queues = reduce(job, std::move(containers), pools);
    return merge(job, queues);
  }

  // The options in use, with the real value of each default.
  const Options& options() const { return team_.options(); }
  const Stats& stats() const { return team_.stats(); }

 private:
  template <class J>
  using Queues = std::vector<detail::BlockList<ResultOf<J>>>;
  using Pools = std::span<detail::BlockPool>;

  template <class S>
  std::size_t split(S& input) {
    std::size_t chunks = 0;
    team_.for_each(Phase::split, 1,
                   [&](auto, auto) { chunks = input.split(options().chunk_bytes); });
    return chunks;
  }

  template <class J, class S>
  std::vector<Container<J>> map_and_combine(const J& job, const S& input, std::size_t chunks,
                                            Pools pools) {
    const std::size_t threads = team_.threads(Phase::map);
    std::vector<Container<J>> containers;
    containers.reserve(threads);
    for (auto& pool : pools.first(threads)) containers.emplace_back(job, pool, options());
    std::vector<std::string> buffers(threads);

    Team::Address locate;
    if constexpr (requires { input.locate(0); })
      locate = [&](auto task) { return input.locate(task); };
    const auto map_one = [&](std::size_t task, std::size_t thread) {
      containers[thread].start_task(task);
      job.map(input.chunk(task, buffers[thread]), containers[thread]);
    };
    team_.for_each(Phase::map, chunks, map_one, locate);

    if constexpr (requires { containers[0].finish(); }) {
      team_.for_each(Phase::map, threads, [&](auto task, auto) { containers[task].finish(); });
    }
    return containers;
  }

  template <class J>
  Queues<J> reduce(const J& job, std::vector<Container<J>> containers, Pools pools) {
    const std::size_t partitions = containers[0].partitions();
    const std::size_t threads = team_.threads(Phase::reduce);
    const bool per_task = options().output_queues == Options::Queues::per_task;
    Queues<J> queues(per_task ? partitions : threads);
    std::vector<typename Container<J>::Scratch> scratch(threads);

    team_.for_each(Phase::reduce, partitions, [&](std::size_t partition, std::size_t thread) {
      auto& queue = queues[per_task ? partition : thread];
      const auto reduce_one = [&](typename J::Key& key, Gathered<J>& gathered) {
        if (auto result = reduce_key(job, key, std::move(gathered))) {
          queue.push(pools[thread], {std::move(key), std::move(*result)});
        }
      };
      Container<J>::gather(containers, partition, scratch[thread], pools[thread], reduce_one);
    });
    return queues;
  }

  template <class J>
  Results<ResultOf<J>> merge(const J& job, Queues<J>& queues) {
    detail::Merge<ResultOf<J>> merge(team_, queues);
    if constexpr (Unsorted<J>) {
      return merge.unsorted();
    } else {
      return merge.sorted([&](const auto& a, const auto& b) { return comes_before(job, a, b); });
    }
  }

  // The engine is busy for as long as the returned object lives.
  std::shared_ptr<void> take_turn() {
    if (busy_.exchange(true)) throw std::logic_error("an Engine runs one job at a time");
    return {nullptr, [this](void*) { busy_ = false; }};
  }

  Team team_;
  std::atomic<bool> busy_ = false;
};

}  // namespace phoenix
