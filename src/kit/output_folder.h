// The names of a job's output files.
#pragma once

#include <string>
#include <vector>

namespace kit {

// Returns "mr-out-X". Write that file in the current folder.
inline std::string output_name(int reducer) { return "mr-out-" + std::to_string(reducer); }

}  // namespace kit
