// Memory for large arrays. With 4 KiB pages, the page faults cost more than filling the array.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace kit {

inline constexpr std::size_t huge_page_size = 2 << 20;

// Like operator new and delete, aligned to a cache line. Large blocks ask the kernel for huge
// pages.
void* allocate_large(std::size_t bytes);
void free_large(void* memory, std::size_t bytes) noexcept;

template <class T>
struct LargeAllocator {
  static_assert(alignof(T) <= 64);
  using value_type = T;

  LargeAllocator() = default;
  template <class Other>
  LargeAllocator(const LargeAllocator<Other>& /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(allocate_large(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { free_large(memory, count * sizeof(T)); }
  bool operator==(const LargeAllocator&) const = default;
};

template <class T>
using LargeVector = std::vector<T, LargeAllocator<T>>;

// Raw memory with an owner. No page is touched until it is used, so threads can share that work.
struct FreeLarge {
  std::size_t bytes = 0;
  void operator()(void* memory) const { free_large(memory, bytes); }
};
template <class T>
using LargeMemory = std::unique_ptr<T, FreeLarge>;

template <class T>
LargeMemory<T> large_memory(std::size_t count) {
  return {LargeAllocator<T>().allocate(count), FreeLarge{count * sizeof(T)}};
}

}  // namespace kit
