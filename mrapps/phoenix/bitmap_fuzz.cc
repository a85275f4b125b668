// Any bytes as a BMP file: they are refused, or every row lies inside them.
#include "bitmap.h"
#include "kit/testing/fuzzing.h"

namespace {

using namespace kit::fuzzing;

void read_header(std::string_view bytes) {
  Bitmap picture;
  if (!accepts([&] { picture = read_bitmap_header(kit::InputFile(as_file(bytes))); })) return;
  check(picture.width > 0 && picture.height > 0 && 3 * picture.width <= picture.row_bytes);
  check(picture.offset + __uint128_t{picture.height} * picture.row_bytes <= bytes.size());
}

// Chance seldom gets every field right, so the bytes are changes to a right header, of one pixel.
void change_header(std::string_view changes) {
  constexpr std::pair<std::size_t, char> right[] = {{0, 'B'}, {1, 'M'}, {10, 54}, {14, 40},
                                                    {18, 1},  {22, 1},  {28, 24}};
  std::string bytes(changes);
  for (const auto& [at, byte] : right) {
    if (at < bytes.size()) bytes[at] = static_cast<char>(bytes[at] ^ byte);
  }
  read_header(bytes);
}

}  // namespace

FUZZ_TARGET(change_header)
