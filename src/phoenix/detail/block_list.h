// Lists that grow without copying. They are made of blocks, which the next phase uses again.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "kit/table/huge_pages.h"

namespace phoenix::detail {

// One thread's supply of equal blocks. A block may be given back to any pool, so all the pools of a
// job must outlive all its lists. Fresh memory is slow: the kernel must fault it in and clear it.
class alignas(64) BlockPool {
 public:
  // Not a power of two, or the ends of many lists would compete for the same sets of the cache.
  static constexpr std::size_t block_bytes = 4096 + 2 * 64;

  void* take() {
    if (free_ != nullptr) return std::exchange(free_, *static_cast<void**>(free_));
    if (unused_.size() < block_bytes) {
      // A small job should not pay for clearing a huge page.
      const std::size_t bytes = slabs_.empty() ? 16 * block_bytes : kit::huge_page_size;
      unused_ = {slabs_.emplace_back(kit::large_memory<std::byte>(bytes)).get(), bytes};
    }
    return std::exchange(unused_, unused_.subspan(block_bytes)).data();
  }

  void give_back(void* block) { free_ = static_cast<void*>(new (block) void*(free_)); }

 private:
  std::vector<kit::LargeMemory<std::byte>> slabs_;
  std::span<std::byte> unused_;
  void* free_ = nullptr;  // Each free block starts with the address of the next.
};

template <class T>
class alignas(64) BlockList {
 public:
  static constexpr std::size_t per_block =
      std::max<std::size_t>(BlockPool::block_bytes / sizeof(T), 1);

  BlockList() = default;
  BlockList(const BlockList&) = delete;
  BlockList& operator=(const BlockList&) = delete;
  ~BlockList() { clear(nullptr); }

  std::size_t size() const { return blocks_.size() * per_block - (limit_ - next_); }
  bool at_end_of_block() const { return next_ == limit_; }

  [[gnu::always_inline]] void push(BlockPool& pool, T&& item) {
    if (at_end_of_block()) [[unlikely]]
      add_block(pool);
    new (next_) T(std::move(item));
    ++next_;
  }

  std::size_t block_count() const { return blocks_.size(); }
  std::span<T> block(std::size_t at) const {
    return {blocks_[at], at + 1 == blocks_.size() ? next_ : blocks_[at] + per_block};
  }

  // Calls `visit(T&)` on each item in order, and leaves the list empty.
  template <class Visit>
  void drain(BlockPool& pool, Visit visit) {
    for (std::size_t at = 0; at < blocks_.size(); ++at) {
      if (at + 1 < blocks_.size()) prefetch(blocks_[at + 1]);
      for (T& item : block(at)) visit(item);
    }
    clear(&pool);
  }

  void clear(BlockPool* pool) {
    for (std::size_t at = 0; at < blocks_.size(); ++at) {
      std::destroy(block(at).begin(), block(at).end());
      if constexpr (!pooled) {
        std::allocator<T>().deallocate(blocks_[at], per_block);
      } else if (pool != nullptr) {
        pool->give_back(blocks_[at]);
      }
    }
    blocks_.clear();
    next_ = limit_ = nullptr;
  }

 private:
  // NOLINTNEXTLINE(misc-redundant-expression): it takes sizeof and alignof for the same.
  static constexpr bool pooled = sizeof(T) <= BlockPool::block_bytes && alignof(T) <= 64;

  // The processor cannot guess where the next block is.
  static void prefetch(const T* block) {
    for (std::size_t at = 0; at < BlockPool::block_bytes; at += 64) {
      __builtin_prefetch(reinterpret_cast<const char*>(block) + at);
    }
  }

  [[gnu::noinline]] void add_block(BlockPool& pool) {
    if (blocks_.size() == blocks_.capacity()) blocks_.reserve(2 * blocks_.size() + 1);
    next_ = pooled ? static_cast<T*>(pool.take()) : std::allocator<T>().allocate(per_block);
    limit_ = next_ + per_block;
    blocks_.push_back(next_);
  }

  T* next_ = nullptr;
  T* limit_ = nullptr;
  std::vector<T*> blocks_;
};

}  // namespace phoenix::detail
