// What a job returns: an array of entries, each with a .key and a .value.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "kit/table/huge_pages.h"

namespace phoenix {

// A std::span that owns its entries. It is not a std::vector, because one thread would then have to
// initialise every entry before the other threads could start to fill them.
template <class T>
class Results : public std::span<T> {
 public:
  Results() = default;
  Results(Results&& other) noexcept { std::swap<std::span<T>>(*this, other); }
  Results& operator=(Results&& other) noexcept {
    std::swap<std::span<T>>(*this, other);
    return *this;
  }
  ~Results() {
    std::destroy(this->begin(), this->end());
    kit::LargeAllocator<T>().deallocate(this->data(), this->size());
  }

  // `fill` gets raw memory, and must construct all `count` entries in it or else none.
  template <class Fill>
  static Results make(std::size_t count, Fill fill) {
    kit::LargeMemory<T> memory = kit::large_memory<T>(count);
    fill(memory.get());
    Results results;
    static_cast<std::span<T>&>(results) = {memory.release(), count};
    return results;
  }
};

}  // namespace phoenix
