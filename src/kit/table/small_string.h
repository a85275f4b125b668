// The string type of hash table keys. Tuned: most of a word count's time is spent here.
#pragma once

#include <bit>
#include <compare>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string_view>
#include <utility>

namespace kit {

static_assert(std::endian::native == std::endian::little && sizeof(void*) == 8);

// Scrambles two words into one, by folding their 128-bit product.
inline std::uint64_t mix(std::uint64_t a, std::uint64_t b = 0) {
  const auto product = __uint128_t{a ^ 0x9e3779b97f4a7c15U} * (b ^ 0xd6e8feb86659fd93U);
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

// An immutable string in two machine words. Up to 15 bytes are held in the object itself, padded
// with zeros and followed by the length. So comparing or hashing a short key takes a few
// instructions and follows no pointer. A longer string is on the heap.
class SmallString {
 public:
  static constexpr std::size_t inline_capacity = 15;

  SmallString() = default;
  [[gnu::always_inline]] explicit SmallString(std::string_view text) {
    if (text.size() > inline_capacity) [[unlikely]] {
      low_ = copy_to_heap(text);
      high_ = text.size() | heap_flag;
    } else if (!text.empty()) [[likely]] {
      pack(text.data(), text.size());
    }
  }

  // The same, but faster when `text` is a part of `whole`, where reading past its end is harmless.
  [[gnu::always_inline]] SmallString(std::string_view text, std::string_view whole) {
    const auto offset =
        std::bit_cast<std::size_t>(text.data()) - std::bit_cast<std::size_t>(whole.data());
    if (text.size() <= inline_capacity && offset < whole.size() &&
        whole.size() - offset > inline_capacity) [[likely]] {
      const char* mask = ones_then_zeros + inline_capacity - text.size();
      low_ = load<std::uint64_t>(text.data()) & load<std::uint64_t>(mask);
      high_ = (load<std::uint64_t>(text.data() + 8) & load<std::uint64_t>(mask + 8)) | text.size()
                                                                                           << 56;
    } else {
      *this = SmallString(text);
    }
  }

  SmallString(const SmallString& other) : SmallString(other.view()) {}
  SmallString(SmallString&& other) noexcept
      : low_(other.low_), high_(std::exchange(other.high_, 0)) {
    other.low_ = 0;
  }
  SmallString& operator=(SmallString other) noexcept {
    std::swap(low_, other.low_);
    std::swap(high_, other.high_);
    return *this;
  }
  ~SmallString() {
    if (on_heap()) [[unlikely]]
      delete[] std::bit_cast<char*>(low_);
  }

  // Valid until this string is moved or destroyed.
  std::string_view view() const {
    if (on_heap()) return {std::bit_cast<const char*>(low_), high_ & ~heap_flag};
    return {reinterpret_cast<const char*>(this), high_ >> 56};
  }
  operator std::string_view() const { return view(); }

  std::uint64_t hash() const { return on_heap() ? hash_long(low_, high_) : mix(low_, high_); }

  // The first eight bytes as a number. A smaller prefix means an earlier string.
  std::uint64_t prefix() const {
    return __builtin_bswap64(on_heap() ? load<std::uint64_t>(view().data()) : low_);
  }

  friend bool operator==(const SmallString& a, const SmallString& b) {
    if (((a.low_ ^ b.low_) | (a.high_ ^ b.high_)) == 0) return true;
    return b.on_heap() && a.high_ == b.high_ && same_long(a.low_, b.low_, a.high_);
  }

  // By unsigned bytes, as std::string compares.
  friend std::strong_ordering operator<=>(const SmallString& a, const SmallString& b) {
    if (a.prefix() != b.prefix()) return a.prefix() <=> b.prefix();
    return a.view() <=> b.view();
  }

 private:
  static constexpr std::uint64_t heap_flag = std::uint64_t{1} << 63;

  static constexpr char ones_then_zeros[32] =
      "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff";

  bool on_heap() const { return (high_ & heap_flag) != 0; }

  template <class Word>
  static std::uint64_t load(const char* bytes) {
    Word word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }

  // Copies 1 to 15 bytes with overlapping loads. The length of the next word of a text cannot be
  // predicted, so nothing branches on it: a load that would not fit reads zeros from elsewhere.
  [[gnu::always_inline]] void pack(const char* text, std::size_t size) {
    static constexpr char zeros[inline_capacity] = {};
    const char* const sources[] = {zeros, text};
    const char* four = sources[size >= 4 ? 1 : 0];
    const char* nine = sources[size >= 9 ? 1 : 0];
    const std::size_t head = size < 8 ? size : 8;
    const std::size_t second = (head - 4) & 7;
    const auto byte = [&](std::size_t at) { return load<std::uint8_t>(text + at) << (8 * at); };
    low_ = byte(0) | byte(head / 2) | byte(head - 1) | load<std::uint32_t>(four) |
           load<std::uint32_t>(four + second) << (8 * second);
    high_ = load<std::uint64_t>(nine + (size & 7)) >> (-8 * size & 63) | size << 56;
  }

  // These take words and not `this`, so that a short string can stay in registers.
  static std::uint64_t copy_to_heap(std::string_view text);
  static std::uint64_t hash_long(std::uint64_t low, std::uint64_t high);
  static bool same_long(std::uint64_t low, std::uint64_t other_low, std::uint64_t high);

  std::uint64_t low_ = 0;   // Bytes 0 to 7, or a pointer.
  std::uint64_t high_ = 0;  // Bytes 8 to 14 and the size, or the size and heap_flag.
};

}  // namespace kit

template <>
struct std::hash<kit::SmallString> {
  std::size_t operator()(const kit::SmallString& text) const { return text.hash(); }
};
