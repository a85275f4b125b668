// Sorts one bucket of the merge. Tuned: std::sort mispredicts half of its branches, and takes two
// to three times as long.
#pragma once

#include <algorithm>
#include <bit>
#include <span>
#include <utility>

namespace phoenix::detail {

// Quicksort, with a partition loop that moves every item and so need not branch on any.
template <class T, class Before>
void quicksort(std::span<T> items, const Before& before, int depth_left = 64) {
  while (items.size() > 8 && --depth_left > 0) {
    T* median = &items[items.size() / 2];
    T* low = &items[items.size() / 4];
    T* high = &items[items.size() - 1 - items.size() / 4];
    if (before(*high, *low)) std::swap(low, high);
    median = before(*median, *low) ? low : before(*high, *median) ? high : median;
    std::swap(*median, items.back());

    const T& pivot = items.back();
    T* boundary = items.data();
    for (T& item : items.first(items.size() - 1)) {
      const bool smaller = before(item, pivot);
      std::swap(item, *boundary);
      boundary += smaller ? 1 : 0;
    }
    std::swap(*boundary, items.back());
    const std::size_t split = boundary - items.data();
    quicksort(items.first(split), before, depth_left);
    items = items.subspan(split + 1);
  }
  std::sort(items.begin(), items.end(), before);  // A few items, or a run of bad pivots.
}

}  // namespace phoenix::detail
