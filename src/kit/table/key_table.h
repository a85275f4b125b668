// A hash table that is tuned for looking up the same few keys again and again.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <stdexcept>
#include <utility>

#include "kit/table/huge_pages.h"

namespace kit {

template <class Key, class Value>
struct Entry {
  Key key;
  Value value;
};

// The entries are in one array, in the order in which they were added. Common keys come early, so
// they share cache lines. A second array of 32-bit slots holds indexes into the first, and is
// searched by linear probing. The low bits of `Hash` must be well mixed. Entries cannot be erased.
template <class Key, class Value, class Hash = std::hash<Key>>
class alignas(64) KeyTable {  // So that two threads' tables never share a cache line.
 public:
  struct Found {
    Entry<Key, Value>& entry;  // Valid until the table next changes.
    bool is_new;               // If so, its value is Value{}.
  };

  [[gnu::always_inline]] Found find_or_add(Key key) { return find_or_add(key, Hash{}(key)); }

  // For a caller that knows the hash. `key` is moved from if it is new.
  [[gnu::always_inline]] Found find_or_add(Key& key, std::size_t hash) {
    std::size_t at = hash & mask_;
    for (; slots_[at] != 0; at = (at + 1) & mask_) {
      auto& entry = entries_[slots_[at] - 1];
      if (entry.key == key) [[likely]]
        return {entry, false};
    }
    entries_.emplace_back().key = std::move(key);
    slots_[at] = entries_.size();
    if (entries_.size() * slots_per_key > mask_ + 1) reserve(2 * entries_.size() - 2);
    return {entries_.back(), true};
  }

  // A look-up reads a slot and then an entry. These start fetching each into the cache.
  void prefetch_slot(std::size_t hash) const { __builtin_prefetch(&slots_[hash & mask_]); }
  void prefetch_entry(std::size_t hash) const {
    const std::uint32_t slot = slots_[hash & mask_];
    __builtin_prefetch(entries_.data() + slot - (slot != 0 ? 1 : 0));
  }

  // If you change or reorder the keys, call clear() before the next find_or_add.
  std::span<Entry<Key, Value>> entries() { return entries_; }
  std::size_t size() const { return entries_.size(); }

  // Keeps the memory for the next use.
  void clear() {
    if (!entries_.empty()) std::fill(slots_.begin(), slots_.end(), 0);
    entries_.clear();
  }

  [[gnu::noinline]] void reserve(std::size_t keys) {
    if (keys > std::numeric_limits<std::uint32_t>::max()) {
      throw std::length_error("more than two billion keys in one table");
    }
    if (keys * slots_per_key <= slots_.size()) return;
    slots_.assign(std::bit_ceil(keys * slots_per_key), 0);
    mask_ = slots_.size() - 1;
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      std::size_t at = Hash{}(entries_[index].key) & mask_;
      while (slots_[at] != 0) at = (at + 1) & mask_;
      slots_[at] = index + 1;
    }
  }

 private:
  static constexpr std::size_t slots_per_key = 4;  // Each collision is a mispredicted branch.

  std::size_t mask_ = 255;
  LargeVector<std::uint32_t> slots_ = LargeVector<std::uint32_t>(mask_ + 1);  // Index + 1, or 0.
  LargeVector<Entry<Key, Value>> entries_;
};

}  // namespace kit
