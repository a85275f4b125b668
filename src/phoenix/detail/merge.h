// The merge phase: turns the reduce tasks' output queues into one array, on all threads.
//
// It is a sample sort. A sample of the results gives boundaries that cut them into buckets of about
// equal size. Each result is moved once, to its bucket's part of the array, and then each bucket is
// sorted by itself. So no step is left to one thread, as the last step of a merge sort would be.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "kit/table/small_string.h"
#include "phoenix/detail/block_list.h"
#include "phoenix/detail/sort.h"
#include "phoenix/results.h"
#include "phoenix/splitters.h"
#include "phoenix/team.h"

namespace phoenix::detail {

template <class T>
class Merge {
 public:
  Merge(Team& team, std::span<const BlockList<T>> queues) : team_(team) {
    for (const BlockList<T>& queue : queues) {
      for (std::size_t at = 0; at < queue.block_count(); ++at) {
        blocks_.push_back({queue.block(at), size_});
        size_ += queue.block(at).size();
      }
    }
    constexpr std::size_t worth_a_task = 4096;
    const std::size_t tasks = std::min(8 * team.threads(Phase::merge), size_ / worth_a_task + 1);
    shares_ = Indices(blocks_.size(), blocks_.size() / tasks + 1);
  }

  Results<T> unsorted() {
    return place([](std::size_t /*share*/, std::size_t index) { return index; });
  }

  template <class Before>
  Results<T> sorted(const Before& before) {
    constexpr std::size_t bucket_size = 2048;
    const std::size_t buckets = std::min<std::size_t>(std::bit_ceil(size_ / bucket_size), 1024);
    const std::vector<const T*> tree = choose_boundaries(buckets, before);

    // Each share of the blocks counts what it has for each bucket...
    kit::LargeVector<std::uint16_t> bucket_of(size_);
    std::vector<std::vector<std::size_t>> cursors(shares_.tasks());
    team_.for_each(Phase::merge, shares_.tasks(), [&](std::size_t share, std::size_t /*thread*/) {
      cursors[share].resize(buckets);
      for (const auto& [items, first] : blocks_of(share)) {
        classify(items, tree, before, &bucket_of[first]);
        for (std::size_t at = 0; at < items.size(); ++at) ++cursors[share][bucket_of[first + at]];
      }
    });

    // ...which tells each share where its own part of each bucket starts.
    std::vector<std::size_t> starts{0};
    for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
      std::size_t next = starts.back();
      for (auto& cursor : cursors) next += std::exchange(cursor[bucket], next);
      starts.push_back(next);
    }
    Results<T> results = place(
        [&](std::size_t share, std::size_t index) { return cursors[share][bucket_of[index]]++; });

    team_.for_each(Phase::merge, buckets, [&](std::size_t bucket, std::size_t /*thread*/) {
      quicksort(results.subspan(starts[bucket], starts[bucket + 1] - starts[bucket]), before);
    });
    return results;
  }

 private:
  struct Block {
    std::span<T> items;
    std::size_t first;  // The index of its first item, among all.
  };

  std::span<const Block> blocks_of(std::size_t share) const {
    return std::span(blocks_).subspan(shares_.range(share).begin, shares_.range(share).size());
  }

  // Returns a binary search tree in an array: the children of node n are 2n and 2n + 1.
  template <class Before>
  std::vector<const T*> choose_boundaries(std::size_t buckets, const Before& before) const {
    if (buckets == 1) return {nullptr};
    constexpr std::size_t oversampling = 4;
    std::vector<const T*> sample(buckets * oversampling);
    for (std::size_t at = 0; at < sample.size(); ++at) {
      const std::size_t index = kit::mix(at) % size_;
      const auto starts_by = [&](const Block& block) { return block.first <= index; };
      const Block& block = *(std::partition_point(blocks_.begin(), blocks_.end(), starts_by) - 1);
      sample[at] = &block.items[index - block.first];
    }
    std::sort(sample.begin(), sample.end(), [&](auto* a, auto* b) { return before(*a, *b); });

    std::vector<const T*> tree(buckets);
    for (std::size_t node = 1; node < buckets; ++node) {
      const std::size_t width = std::bit_floor(node);  // Of its level.
      tree[node] = sample[(2 * (node - width) + 1) * sample.size() / (2 * width)];
    }
    return tree;
  }

  // Takes all the items down one level at a time, so that the processor can overlap their steps.
  template <class Before>
  static void classify(std::span<T> items, const std::vector<const T*>& tree, const Before& before,
                       std::uint16_t* nodes) {
    std::fill_n(nodes, items.size(), 1);
    for (std::size_t width = 1; width < tree.size(); width *= 2) {
      for (std::size_t at = 0; at < items.size(); ++at) {
        nodes[at] = 2 * nodes[at] + (before(*tree[nodes[at]], items[at]) ? 1 : 0);
      }
    }
    for (std::size_t at = 0; at < items.size(); ++at) nodes[at] -= tree.size();
  }

  // Moves each item to the index that `destination(share, present index)` gives.
  template <class Destination>
  Results<T> place(Destination destination) {
    return Results<T>::make(size_, [&](T* memory) {
      team_.for_each(Phase::merge, shares_.tasks(), [&](std::size_t share, std::size_t) noexcept {
        for (const auto& [items, first] : blocks_of(share)) {
          for (std::size_t at = 0; at < items.size(); ++at) {
            new (memory + destination(share, first + at)) T(std::move(items[at]));
          }
        }
      });
    });
  }

  Team& team_;
  std::vector<Block> blocks_;
  std::size_t size_ = 0;
  Indices shares_{0, 1};  // Runs of blocks, one for each task.
};

}  // namespace phoenix::detail
