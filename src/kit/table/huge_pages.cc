#include "kit/table/huge_pages.h"

#include <sys/mman.h>

#include <cstdint>
#include <new>

namespace kit {
namespace {

constexpr std::align_val_t cache_line{64};

// Clearing one huge page takes about as long as faulting in a quarter of it.
bool is_large(std::size_t bytes) { return bytes >= huge_page_size / 4; }

std::size_t whole_pages(std::size_t bytes) {
  return (bytes + huge_page_size - 1) & -huge_page_size;
}

}  // namespace

void* allocate_large(std::size_t bytes) {
  if (!is_large(bytes)) return operator new(bytes, cache_line);
  // A huge page must be aligned, so map one too many and give back both ends.
  const std::size_t size = whole_pages(bytes);
  void* mapped = mmap(nullptr, size + huge_page_size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();  // NOLINT(performance-no-int-to-ptr)
  const std::size_t before = -reinterpret_cast<std::uintptr_t>(mapped) % huge_page_size;
  char* const memory = static_cast<char*>(mapped) + before;
  if (before > 0) munmap(mapped, before);
  munmap(memory + size, huge_page_size - before);
  madvise(memory, size, MADV_HUGEPAGE);  // Only a hint.
  return memory;
}

void free_large(void* memory, std::size_t bytes) noexcept {
  if (is_large(bytes)) {
    munmap(memory, whole_pages(bytes));
  } else {
    operator delete(memory, cache_line);
  }
}

}  // namespace kit
