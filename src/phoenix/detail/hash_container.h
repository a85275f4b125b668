// For any keys, with a combiner. engine.h says what a container does.
//
// Each thread combines in a table of its own. A table far larger than the cache would be slow, so a
// full one spills into a list for each partition, to be combined later, a partition at a time.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "kit/table/small_string.h"
#include "phoenix/detail/block_list.h"
#include "phoenix/detail/combining.h"
#include "phoenix/options.h"

namespace phoenix::detail {

template <class J>
class alignas(64) HashContainer {
 public:
  using Key = typename J::Key;
  using Value = typename J::Value;

  HashContainer(const J& job, BlockPool& pool, const Options& options)
      : job_(job), pool_(pool), expected_keys_(std::min(options.expected_keys, table_limit)) {}
  HashContainer(HashContainer&&) noexcept = default;

  std::size_t partitions() const { return hash_partitions; }

  void start_task(std::size_t /*task*/) {
    if (!spilled_.empty()) return;
    spilled_ = std::vector<BlockList<Entry>>(hash_partitions);
    table_.reserve(expected_keys_);
  }

  template <class K>
    requires std::constructible_from<Key, K>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): it is moved, where its type allows.
  [[gnu::always_inline]] void operator()(K&& emitted_key, Value value) {
    Key key(std::forward<K>(emitted_key));
    const std::size_t hash = Hash<Key>{}(key);
    if constexpr (can_wait) {
      table_.prefetch_slot(hash);
      const std::size_t at = batched_;
      Pending& pending = batch_[at];
      pending.key = std::move(key);
      pending.value = std::move(value);
      pending.hash = hash;
      batched_ = at + 1;
      if (at + 1 == batch_.size()) [[unlikely]]
        add_batch();
    } else {
      add(key, hash, std::move(value));
    }
  }

  void finish() {
    add_batch();
    spill_table();
    table_ = {};
  }

  using Scratch = TableOf<J>;

  template <class Visit>
  static void gather(std::span<HashContainer> all, std::size_t partition, Scratch& table,
                     BlockPool& pool, Visit visit) {
    for (HashContainer& one : all) {
      if (!one.spilled_.empty()) one.combine_into(table, one.spilled_[partition], pool);
    }
    for (auto& [key, total] : table.entries()) visit(key, total);
    table.clear();
  }

 private:
  using Entry = kit::Entry<Key, Gathered<J>>;

  static constexpr std::size_t first_review = 1 << 16;
  static constexpr std::size_t table_limit = 1 << 19;

  // Looking up a rare key causes two cache misses. In a batch, the processor waits for many at
  // once. Only for values that surely own their contents: any other may be a view that lasts for
  // one call.
  static constexpr bool can_wait = CombinesValues<J> || std::same_as<Value, kit::SmallString>;
  struct Pending {
    Key key;
    Value value;
    std::size_t hash;
  };

  [[gnu::noinline]] void add_batch() {
    const auto batch = std::span(batch_).first(std::exchange(batched_, 0));
    for (const Pending& pending : batch) table_.prefetch_entry(pending.hash);
    for (Pending& pending : batch) add(pending.key, pending.hash, std::move(pending.value));
  }

  [[gnu::always_inline]] void add(Key& key, std::size_t hash, Value&& value) {
    if (++emitted_ < 0) [[unlikely]] {
      Entry entry{std::move(key), {}};
      add_value(job_, entry.key, entry.value, std::move(value), true);
      return spill(entry);
    }
    const auto [entry, is_new] = table_.find_or_add(key, hash);
    add_value(job_, entry.key, entry.value, std::move(value), is_new);
    if (is_new && table_.size() >= next_review_) review_table();
  }

  // If few keys came twice, the table only costs time, so skip it for a while.
  [[gnu::noinline]] void review_table() {
    const auto keys = static_cast<std::int64_t>(table_.size());
    const bool full = table_.size() >= table_limit;
    const bool useless = emitted_ < keys + keys / (full ? 2 : 16);
    if (!full && !useless) {
      next_review_ *= 2;
      return;
    }
    spill_table();
    emitted_ = useless ? -32 * keys : 0;
  }

  void spill_table() {
    for (Entry& entry : table_.entries()) spill(entry);
    table_.clear();
  }

  [[gnu::always_inline]] void spill(Entry& entry) {
    BlockList<Entry>& list = spilled_[partition_of(job_, entry.key)];
    list.push(pool_, std::move(entry));
    if (list.at_end_of_block() && list.size() > longest_list_) [[unlikely]]
      compact(list);
  }

  // Keeps memory proportional to the number of keys. The partitions are alike, so if combining does
  // not shrink one, the limit is raised for all, and the others skip the attempt.
  [[gnu::noinline]] void compact(BlockList<Entry>& list) {
    combine_into(compacted_, list, pool_);
    for (Entry& entry : compacted_.entries()) list.push(pool_, std::move(entry));
    compacted_.clear();
    longest_list_ = std::max(longest_list_, 3 * list.size());
  }

  void combine_into(TableOf<J>& table, BlockList<Entry>& list, BlockPool& pool) const {
    list.drain(pool, [&](Entry& spilled) {
      const auto [entry, is_new] = table.find_or_add(std::move(spilled.key));
      merge_totals(job_, entry.key, entry.value, std::move(spilled.value), is_new);
    });
  }

  const J& job_;
  BlockPool& pool_;
  std::size_t expected_keys_;
  TableOf<J> table_;
  std::array<Pending, can_wait ? 128 : 0> batch_{};
  std::size_t batched_ = 0;
  std::int64_t emitted_ = 0;  // Since the table was last emptied. Negative while it is bypassed.
  std::size_t next_review_ = first_review;
  std::vector<BlockList<Entry>> spilled_;
  std::size_t longest_list_ = 2048;
  TableOf<J> compacted_;
};

}  // namespace phoenix::detail
