// A hash table made for one thing: finding the same few keys again and again.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <stdexcept>
#include <utility>
#include <vector>

namespace kit {

template <class Key, class Value>
struct Entry {
  Key key;
  Value value;
};

// The entries lie side by side in the order of their arrival, so the common keys, which come early,
// share cache lines. A sparse array of 32-bit slots, probed linearly, points into them.
// `Hash` must spread keys over its low bits. Nothing can be erased.
template <class Key, class Value, class Hash = std::hash<Key>>
class KeyTable {
 public:
  // Returns the entry for `key`, with a default value if it is new. Valid until the next call.
  [[gnu::always_inline]] Entry<Key, Value>& find_or_add(Key key) {
    std::size_t at = Hash{}(key)&mask_;
    for (; slots_[at] != 0; at = (at + 1) & mask_) {
      auto& entry = entries_[slots_[at] - 1];
      if (entry.key == key) [[likely]]
        return entry;
    }
    entries_.push_back({std::move(key), Value{}});
    slots_[at] = entries_.size();
    if (entries_.size() * 4 > mask_) grow();
    return entries_.back();
  }

  // Hands over all entries, and leaves the table empty.
  std::vector<Entry<Key, Value>> take() {
    std::fill(slots_.begin(), slots_.end(), 0);
    return std::exchange(entries_, {});
  }

 private:
  [[gnu::noinline]] void grow() {
    if (entries_.size() > std::numeric_limits<std::uint32_t>::max() / 2) {
      throw std::length_error("more than two billion keys in one table");
    }
    mask_ = mask_ * 2 + 1;
    slots_.assign(mask_ + 1, 0);
    for (std::size_t index = 0; index < entries_.size(); ++index) {
      std::size_t at = Hash{}(entries_[index].key) & mask_;
      while (slots_[at] != 0) at = (at + 1) & mask_;
      slots_[at] = index + 1;
    }
  }

  std::size_t mask_ = 255;
  std::vector<std::uint32_t> slots_ = std::vector<std::uint32_t>(mask_ + 1);  // An index + 1, or 0.
  std::vector<Entry<Key, Value>> entries_;
};

}  // namespace kit
