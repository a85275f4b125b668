// For keys that are small integers: an array of totals in each thread. engine.h says what a
// container does.
#pragma once

#include <span>
#include <stdexcept>
#include <string>

#include "phoenix/detail/block_list.h"
#include "phoenix/detail/combining.h"
#include "phoenix/options.h"

namespace phoenix::detail {

template <class J>
class alignas(64) DenseContainer {
 public:
  using Key = typename J::Key;

  DenseContainer(const J& job, BlockPool& /*pool*/, const Options& /*options*/)
      : job_(job), key_count_(job.key_count()) {}

  std::size_t partitions() const { return (key_count_ + per_partition - 1) / per_partition; }

  // The array is made by the thread that uses it, and ends with a cache line to spare.
  void start_task(std::size_t /*task*/) { slots_.resize(key_count_ + 64 / sizeof(Slot) + 1); }

  [[gnu::always_inline]] void operator()(Key key, typename J::Value value) {
    if (static_cast<std::size_t>(key) >= key_count_) [[unlikely]]
      refuse(key);
    Slot& slot = slots_[key];
    add_value(job_, key, slot.total, std::move(value), !slot.used);
    slot.used = true;
  }

  struct Scratch {};

  template <class Visit>
  static void gather(std::span<DenseContainer> all, std::size_t partition, Scratch& /*scratch*/,
                     BlockPool& /*pool*/, Visit visit) {
    const std::size_t end = std::min(all[0].key_count_, (partition + 1) * per_partition);
    for (std::size_t at = partition * per_partition; at < end; ++at) {
      auto key = static_cast<Key>(at);
      Slot merged;
      for (DenseContainer& one : all) {
        if (one.slots_.empty() || !one.slots_[at].used) continue;
        merge_totals(one.job_, key, merged.total, std::move(one.slots_[at].total), !merged.used);
        merged.used = true;
      }
      if (merged.used) visit(key, merged.total);
    }
  }

 private:
  static constexpr std::size_t per_partition = 1024;

  struct Slot {
    Gathered<J> total{};
    bool used = false;
  };

  [[noreturn, gnu::noinline]] static void refuse(Key key) {
    throw std::out_of_range("the key " + std::to_string(key) + " is not below key_count()");
  }

  const J& job_;
  std::size_t key_count_;
  kit::LargeVector<Slot> slots_;
};

}  // namespace phoenix::detail
