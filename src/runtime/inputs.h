// A job's input files, as they were when the job started.
#pragma once

#include <string>
#include <vector>

#include "kit/input_file.h"
#include "runtime/folder.h"

namespace kit {

class Inputs {
 public:
  // Throws, naming the file, if one cannot be read.
  explicit Inputs(std::vector<std::string> names);

  // Throws if an input is one of these files in `folder`, under any name.
  void refuse_outputs(const Folder& folder, const std::vector<std::string>& outputs) const;

  // Throws if an input has been changed, replaced or removed. Names are relative to `folder`.
  void require_unchanged(const Folder& folder) const;

 private:
  std::vector<std::string> names_;
  std::vector<FileVersion> versions_;
};

// Throws for a name such as /dev/stdin or /dev/fd/3, which means another file in each process.
void require_same_in_every_process(const std::vector<std::string>& names);

}  // namespace kit
