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

  std::size_t key_count() const { return 3 * 256; }

  // Counting a chunk first, and emitting once for each bin, beats emitting once for each byte.
  void map(std::string_view rows, auto& emit) const {
    const auto counts = kernels::count_colours(rows, picture.width, picture.row_bytes);
    for (int bin = 0; bin < std::ssize(counts); ++bin) emit(bin, counts[bin]);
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
    const phoenix::FileRecords rows(file, picture.offset, picture.height, picture.row_bytes);

    constexpr std::array channels{"blue", "green", "red"};
    for (const auto& [bin, count] : engine.run(Histogram{picture}, rows)) {
      fmt::print("{} {} {}\n", channels[bin / 256], bin % 256, count);
    }
  });
}
