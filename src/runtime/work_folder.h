// The current folder of a coordinator and its workers, inside the job's private folder.
//
// A relative name must mean there what it means in the user's folder, so the folders above the
// user's are imitated too. For a job in /home/ada/try with the input ../docs/x.md:
//
//   .mr-jobs/RANDOM-NAME/root/home/ada/try/         the work folder
//   .mr-jobs/RANDOM-NAME/root/home/ada/docs/x.md    a link to the input
//   .mr-jobs/RANDOM-NAME/work                       a link to the work folder, made last
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runtime/folder.h"

namespace kit {

// Make or find it while the user's folder is the current one.
class WorkFolder {
 public:
  // Makes it, with a link to each input and to nothing else.
  static WorkFolder make(const Folder& job, const std::vector<std::string>& inputs);

  // Returns nothing if it is not ready yet, or has been removed.
  static std::optional<WorkFolder> find(const Folder& job);

  const Folder& folder() const { return folder_; }

  // Adds links to the user's other files, for an app that opens files itself. It leaves out the
  // names that jobs use, such as mr-intermediate, mr-1-2 and map-3.
  void link_side_files() const;

  // Throws if the job has put a file of its own in the place of an input's link.
  void require_links_intact(const std::vector<std::string>& inputs) const;

  // Returns a name that means the same in the work folder as `name` does in the user's folder.
  std::string name_from_inside(const std::string& name) const;

 private:
  WorkFolder(Folder folder, std::filesystem::path place)
      : folder_(std::move(folder)), place_(std::move(place)) {}

  Folder folder_;
  std::filesystem::path place_;  // In the private folder.
};

}  // namespace kit
