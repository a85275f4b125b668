// Runs an app as a filter, by Hadoop Streaming's line protocol.
//
// A pair is one line: KEY, a tab, VALUE. In both, a backslash and each byte that is not printable
// ASCII are written \xHH. So any bytes survive any engine's idea of text, and sorting whole lines
// by their bytes brings equal keys together.
#pragma once

#include <istream>
#include <string>
#include <string_view>

#include "kit/app.h"

namespace kit {

// What a map step that fails writes last. It sorts first and stops the reduce step, so that a
// pipeline cannot pass off part of the answer as all of it.
inline constexpr std::string_view map_failed_line = "\1 a map step failed";

// Returns the line for one pair, with its newline.
std::string to_line(std::string_view key, std::string_view value);

// Maps all of `input` as the file called `name`. Where the app allows it, the input is read in
// pieces and need not fit in memory. Pairs pass through the app's combiner, if it has one.
void stream_map(const App& app, std::string_view name, std::istream& input, Emit emit);

// Reduces lines that are sorted by key, holding one at a time. Throws, naming the line, if one is
// malformed or out of order: a key that came back would get a second, wrong result.
void stream_reduce(const App& app, std::istream& input, Emit emit);

}  // namespace kit
