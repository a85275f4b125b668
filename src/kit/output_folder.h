// Keeps the mr-out-X files in the current folder the result of exactly one job.
#pragma once

#include <string>
#include <vector>

#include "kit/detail/descriptor.h"

namespace kit {

// Returns "mr-out-X".
std::string output_name(int reducer);

// A job's claim on the current folder, which lasts as long as this object or its process.
class OutputFolder {
 public:
  // Throws, and changes nothing, if another job is running here, an input cannot be read, or an
  // input is an output that this job would replace.
  explicit OutputFolder(const std::vector<std::string>& inputs);

  // Removes mr-out-X for X from `first` up. Left there, they would pass for part of the result.
  void remove_outputs(int first = 0) const;

 private:
  Descriptor folder_;
};

}  // namespace kit
