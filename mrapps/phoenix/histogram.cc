// Counts the colours of a picture: records of a fixed size in, and a dense array of 768 keys.
#include <fmt/core.h>

#include <array>

#include "bitmap.h"
#include "kernels.h"
#include "phoenix/program.h"

namespace {

struct Histogram {
  using Key = int;  // 256 * channel + level.
  using Value = std::uint64_t;

  Bitmap picture;
  const phoenix::FileRecords& bands;  // Runs of rows that fit in the cache.

  std::size_t key_count() const { return 3 * 256; }

  // Counting first, and emitting once for each bin, beats emitting once for each byte.
  void map(phoenix::Range some_bands, auto& emit) const {
    kernels::ColourCounter counter;
    thread_local std::string buffer;
    for (std::size_t band = some_bands.begin; band < some_bands.end; ++band) {
      const std::string_view rows = bands.chunk(band, buffer);
      for (std::size_t start = 0; start < rows.size(); start += picture.row_bytes) {
        counter.add(rows.substr(start, 3 * picture.width));  // Without the padding.
      }
    }
    for (int bin = 0; const std::uint64_t count : counter.counts()) emit(bin++, count);
  }

  void combine(Value& total, Value count) const { total += count; }
};

}  // namespace

int main(int argc, char** argv) {
  std::string name;
  kit::CommandLine command("Prints how many pixels have each level of blue, green and red.");
  command.text("FILE.bmp", name, "An uncompressed 24-bit BMP");
  return phoenix::run_program(command, argc, argv, [&](phoenix::Engine& engine) {
    const kit::InputFile file(name);
    const Bitmap picture = read_bitmap_header(file);
    phoenix::FileRecords bands(file, picture.offset, picture.height, picture.row_bytes);
    const phoenix::Indices tasks(bands.split(engine.options().chunk_bytes), 32);

    constexpr std::array channels{"blue", "green", "red"};
    for (const auto& [bin, count] : engine.run(Histogram{picture, bands}, tasks)) {
      fmt::print("{} {} {}\n", channels[bin / 256], bin % 256, count);
    }
  });
}
