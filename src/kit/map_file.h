// Runs an app's map function on a file.
#pragma once

#include <string>

#include "kit/app.h"
#include "kit/input_file.h"

namespace kit {

// Maps the file called `name`. Where the app allows it, the file is read in pieces, so it need not
// fit in memory. Throws, naming the file, if it cannot be read or the app throws.
void map_file(const App& app, const std::string& name, Emit emit);

// Maps one piece of the file called `name`. Throws as map_file does.
void map_piece(const App& app, std::string_view name, InputFile::Piece piece, Emit emit);

}  // namespace kit
