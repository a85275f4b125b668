// Finds the pixels in a BMP file.
#pragma once

#include <cstdint>

#include "kit/input_file.h"

// Each row has three bytes for each pixel (blue, green, red), and is padded to a multiple of four.
struct Bitmap {
  std::uint64_t offset = 0;  // Of the first row.
  std::uint64_t width = 0;
  std::uint64_t height = 0;
  std::uint64_t row_bytes = 0;
};

// Throws, naming the cause, unless the file is a whole, uncompressed BMP of 24 bits a pixel.
Bitmap read_bitmap_header(const kit::InputFile& file);
