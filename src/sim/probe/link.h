// The line from the probe app, inside a worker, to the grader.
#pragma once

#include <string>
#include <string_view>

namespace probe {

// Tells the grader what this worker is about to do, and waits for its word to go on. Returns false
// if the call must fail. The grader may kill the worker instead, or have it die at its next write.
// live.cc defines this for a real worker, and sim/main.cc for a simulated one.
bool stop_at(std::string_view point, std::string_view name = {}, std::size_t size = 0,
             std::string_view detail = {});

std::string to_hex(std::string_view bytes);
std::string from_hex(std::string_view hex);

// Returns an environment variable that the grader sets, or "".
std::string_view setting(const char* name);

}  // namespace probe
