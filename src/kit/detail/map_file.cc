#include "kit/map_file.h"

#include "kit/error.h"

namespace kit {

void map_file(const App& app, const std::string& name, Emit emit) {
  constexpr std::uint64_t fits_in_cache = 128 << 10;
  const InputFile file(name);
  const std::uint64_t step = app.split_after.empty() ? file.size() : fits_in_cache;
  std::string buffer;
  std::uint64_t done = 0;
  do {  // An empty file is mapped too.
    const auto piece = file.read_records(done, done + step, app.split_after, buffer);
    map_piece(app, name, piece, emit);
    done += piece.bytes.size();
  } while (done < file.size());
}

void map_piece(const App& app, std::string_view name, InputFile::Piece piece, Emit emit) {
  try {
    app.map(name, piece.bytes, emit);
  } catch (const BadInput& error) {
    fail("{}: byte {}: {}", name, piece.offset + error.offset, error.what());
  } catch (...) {
    fail("{}: {}", name, current_error());
  }
}

}  // namespace kit
