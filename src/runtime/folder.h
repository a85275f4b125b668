// A handle on a folder. Unlike a path, it stays right when the process changes its current folder,
// and when somebody renames the folder.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>
#include <vector>

#include "kit/detail/descriptor.h"

namespace kit {

// Names are relative to the folder. A method throws if the system refuses, unless it says
// otherwise.
class Folder {
 public:
  static Folder current();

  int descriptor() const { return folder_.get(); }

  // Makes this the current folder of the process.
  void enter() const;

  // Returns nothing if there is no such folder, or it cannot be read.
  std::optional<Folder> find(const std::string& name) const;

  // Creates the folder if it is missing, and returns it.
  Folder make(const std::string& name) const;

  // Returns a closed Descriptor, and leaves the reason in errno, if the file cannot be opened.
  Descriptor open(const std::string& name, int flags) const;

  std::vector<std::string> names() const;

  // Whether the name exists, or is of a type such as S_IFREG. Links are not followed.
  bool has(const std::string& name) const { return type_of(name) != 0; }
  mode_t type_of(const std::string& name) const;

  // Makes a symbolic link. Returns false if the name is taken.
  bool link(const std::string& name, const std::string& target) const;
  std::optional<std::string> read_link(const std::string& name) const;

  void move(const std::string& name, const Folder& to, const std::string& new_name) const;
  void remove(const std::string& name) const;

  // Removes a file, or a folder with all that is in it, but nothing that a link points to.
  // Returns false if something is left.
  bool remove_all(const std::string& name) const;

 private:
  explicit Folder(Descriptor folder) : folder_(std::move(folder)) {}

  Descriptor folder_;
};

// Returns 16 random hexadecimal digits, and tells whether a name has that form.
std::string unique_name();
bool is_unique_name(std::string_view name);

// A process shows that it is alive by locking a file: the system unlocks it when the process dies.
// On a file system without locks, the answer is `unknown`.
enum class Owner { alive, dead, unknown };
void lock_for_life(const Descriptor& file);
Owner owner_of(const Descriptor& file);

}  // namespace kit
