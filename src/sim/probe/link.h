// The line from inside a worker to the grader. harness/probe.py is the other end.
#pragma once

#include <string>
#include <string_view>

namespace probe {

// Tells the grader where this worker is, and waits for its word to go on. The grader may kill the
// worker instead, or have it die at its next write to a file.
void stop_at(std::string_view point, std::string_view detail = {});

std::string to_hex(std::string_view bytes);
std::string from_hex(std::string_view hex);

// Returns an environment variable that the grader sets, or "".
std::string_view setting(const char* name);

}  // namespace probe
