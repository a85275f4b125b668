#include "bitmap.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "kit/error.h"

namespace {

using Header = std::array<char, 54>;

template <class Number>
Number field(const Header& header, std::size_t offset) {
  Number number = 0;
  std::memcpy(&number, &header[offset], sizeof number);  // Little-endian, as the kit is.
  return number;
}

}  // namespace

Bitmap read_bitmap_header(const kit::InputFile& file) {
  const std::string& name = file.name();
  Header header{};
  file.read(0, std::min<std::uint64_t>(header.size(), file.size()), header.data());
  if (header[0] != 'B' || header[1] != 'M') kit::fail("{} is not a BMP file", name);
  if (file.size() < header.size()) kit::fail("{} is cut short within its header", name);

  const std::uint64_t offset = field<std::uint32_t>(header, 10);
  const std::uint64_t info_bytes = field<std::uint32_t>(header, 14);
  const std::int64_t width = field<std::int32_t>(header, 18);
  const std::int64_t height = field<std::int32_t>(header, 22);  // Negative if the top row is first.
  const auto bits = field<std::uint16_t>(header, 28);
  if (info_bytes < 40) kit::fail("{} is an OS/2 bitmap: save it as a Windows one", name);
  if (bits != 24) kit::fail("{} has {} bits a pixel, and not 24", name, bits);
  if (field<std::uint32_t>(header, 30) != 0) kit::fail("{} is compressed", name);
  if (width <= 0 || height == 0 || offset < 14 + info_bytes) kit::fail("{} has a bad header", name);

  const Bitmap picture{offset, std::uint64_t(width), std::uint64_t(std::abs(height)),
                       (3 * std::uint64_t(width) + 3) / 4 * 4};
  if (const auto needed = offset + picture.height * picture.row_bytes; file.size() < needed) {
    kit::fail("{} is cut short: {} x {} pixels need {} bytes, and it has {}", name, picture.width,
              picture.height, needed, file.size());
  }
  return picture;
}
