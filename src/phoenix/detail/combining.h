// The steps that all containers share. They work with combine, and with add and merge.
#pragma once

#include <stdexcept>
#include <utility>

#include "phoenix/job.h"

namespace phoenix::detail {

// Many more than there are threads, so that one partition's keys fit in a core's cache.
// Fixed, so that a key's partition does not depend on the machine.
inline constexpr std::size_t hash_partitions = 512;

// std::hash of an integer is that integer, which would leave most bits unused.
template <class Key>
struct Hash {
  [[gnu::always_inline]] std::size_t operator()(const Key& key) const {
    if constexpr (std::same_as<Key, kit::SmallString>) {
      return key.hash();
    } else {
      return kit::mix(std::hash<Key>{}(key));
    }
  }
};

template <class J>
using TableOf = kit::KeyTable<typename J::Key, Gathered<J>, Hash<typename J::Key>>;

template <class J>
[[gnu::always_inline]] inline std::size_t partition_of(const J& job, const typename J::Key& key) {
  if constexpr (Partitions<J>) {
    const std::size_t partition = job.partition(key, hash_partitions);
    if (partition >= hash_partitions) throw std::out_of_range("partition() gave too high a number");
    return partition;
  } else {
    return (Hash<typename J::Key>{}(key) >> 40) % hash_partitions;  // Tables use the low bits.
  }
}

// With combine, a key's first value becomes its total. Starting from zero would break min and max.
template <class J>
[[gnu::always_inline]] inline void add_value(const J& job, const typename J::Key& key,
                                             Gathered<J>& total, typename J::Value&& value,
                                             bool first) {
  if constexpr (CombinesIntoTotal<J>) {
    job.add(key, total, value);
  } else if (first) {
    total = std::move(value);
  } else {
    job.combine(total, value);
  }
}

template <class J>
[[gnu::always_inline]] inline void merge_totals(const J& job, const typename J::Key& key,
                                                Gathered<J>& total, Gathered<J>&& other,
                                                bool first) {
  if (first) {
    total = std::move(other);
  } else if constexpr (CombinesIntoTotal<J>) {
    job.merge(key, total, std::move(other));
  } else {
    job.combine(total, other);
  }
}

}  // namespace phoenix::detail
