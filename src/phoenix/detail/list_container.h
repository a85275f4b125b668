// For jobs with no combiner: keeps every pair. engine.h says what a container does.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "phoenix/detail/block_list.h"
#include "phoenix/detail/combining.h"
#include "phoenix/options.h"

namespace phoenix::detail {

template <class J>
class alignas(64) ListContainer {
 public:
  using Key = typename J::Key;
  using Value = typename J::Value;

  ListContainer(const J& job, BlockPool& pool, const Options& /*options*/)
      : job_(job), pool_(pool) {}

  std::size_t partitions() const { return hash_partitions; }

  void start_task(std::size_t task) {
    if (lists_.empty()) lists_ = std::vector<BlockList<Pair>>(hash_partitions);
    task_ = task;
  }

  template <class K>
    requires std::constructible_from<Key, K>
  [[gnu::always_inline]] void operator()(K&& key, Value value) {
    Pair pair{Key(std::forward<K>(key)), std::move(value), task_};
    lists_[partition_of(job_, pair.key)].push(pool_, std::move(pair));
  }

  using Scratch = TableOf<J>;

  template <class Visit>
  static void gather(std::span<ListContainer> all, std::size_t partition, Scratch& table,
                     BlockPool& pool, Visit visit) {
    // Any thread may have run any task. Sorting by task puts the values back in the
    // order of the input.
    std::vector<std::span<Pair>> runs;
    for (ListContainer& one : all) {
      if (!one.lists_.empty()) find_runs(one.lists_[partition], runs);
    }
    std::stable_sort(runs.begin(), runs.end(),
                     [](auto a, auto b) { return a[0].task < b[0].task; });
    for (const std::span<Pair> run : runs) {
      for (Pair& pair : run) {
        table.find_or_add(std::move(pair.key)).entry.value.push_back(std::move(pair.value));
      }
    }
    for (ListContainer& one : all) {
      if (!one.lists_.empty()) one.lists_[partition].clear(&pool);
    }
    for (auto& [key, values] : table.entries()) visit(key, values);
    table.clear();
  }

 private:
  struct Pair {
    Key key;
    Value value;
    std::size_t task;
  };

  // Appends each stretch of pairs that came from one task.
  static void find_runs(const BlockList<Pair>& list, std::vector<std::span<Pair>>& runs) {
    for (std::size_t at = 0; at < list.block_count(); ++at) {
      for (auto rest = list.block(at); !rest.empty(); rest = rest.subspan(runs.back().size())) {
        const auto other = [&](const Pair& pair) { return pair.task != rest[0].task; };
        runs.emplace_back(rest.begin(), std::find_if(rest.begin(), rest.end(), other));
      }
    }
  }

  const J& job_;
  BlockPool& pool_;
  std::size_t task_ = 0;
  std::vector<BlockList<Pair>> lists_;
};

}  // namespace phoenix::detail
