#include "runtime/work_folder.h"

#include <algorithm>
#include <unordered_set>

#include "kit/error.h"

namespace kit {
namespace {

namespace fs = std::filesystem;

constexpr const char* work_link = "work";

int depth_of(const fs::path& path) { return int(std::distance(path.begin(), path.end())); }

// Returns the way from a folder in the private folder to the user's. Links are relative, because
// another host may have the user's folder under another path.
fs::path way_out(const fs::path& place) {
  fs::path way = "../..";
  for (int level = depth_of(place); level > 0; --level) way /= "..";
  return way;
}

// Returns how many levels above the current folder a name reaches.
int levels_up(const fs::path& name) {
  int level = 0;
  int highest = 0;
  for (const fs::path& part : name) {
    if (part != ".") level += part == ".." ? 1 : -1;
    highest = std::max(highest, level);
  }
  return highest;
}

fs::path choose_place(const std::vector<std::string>& inputs) {
  const fs::path user = fs::current_path().relative_path();
  int levels = 0;
  for (const std::string& input : inputs) {
    if (!input.starts_with('/')) levels = std::max(levels, levels_up(input));
  }
  fs::path place = "root";
  // The system lets a name go up from "/", and stays there.
  for (int level = depth_of(user); level < levels; ++level) place /= ".mr-root";
  return user.empty() ? place : place / user;
}

// The folders on the way are real ones, so that what a job writes in them stays private.
void link_input(const Folder& job, fs::path place, const fs::path& input,
                std::unordered_set<std::string>& made) {
  fs::path so_far;
  for (auto part = input.begin(); part != input.end(); ++part) {
    so_far /= *part;
    if (*part == ".") continue;
    if (*part == "..") {
      place = place.parent_path();
      continue;
    }
    // After a link to a folder, ".." means the parent of the link's target. Only a link does that.
    const bool goes_up_later = std::find(part, input.end(), "..") != input.end();
    if (std::next(part) == input.end() || (goes_up_later && fs::is_symlink(so_far))) {
      job.link(place / *part, way_out(place) / so_far);
      return;
    }
    place /= *part;
    if (made.insert(place).second) job.make(place);
  }
}

bool is_a_jobs_name(std::string_view name) {
  const bool numbered = name.find_first_of("0123456789") != std::string_view::npos;
  return name.starts_with(".mr-") || name.starts_with("mr-out-") || name == "mr-intermediate" ||
         (numbered && (name.starts_with("mr-") || name.starts_with("map-")));
}

// Links all that the user's folder `real` holds into `inside`, which lies at `place`.
void link_all(const Folder& inside, const fs::path& place, const fs::path& real,
              const std::string& except) {
  const auto outside = Folder::current().find(real);
  if (!outside) return;
  const fs::path way = way_out(place) / real;
  for (const std::string& name : outside->names()) {
    if (name == except || is_a_jobs_name(name) || inside.link(name, way / name)) continue;
    if (inside.type_of(name) == S_IFDIR) link_all(inside.make(name), place / name, real / name, "");
  }
}

}  // namespace

WorkFolder WorkFolder::make(const Folder& job, const std::vector<std::string>& inputs) {
  const fs::path place = choose_place(inputs);
  Folder folder = job.make(".");
  for (const fs::path& part : place) folder = folder.make(part);
  std::unordered_set<std::string> made;
  // A link that ".." follows must stay a link, even if other inputs lie below it. So do these
  // first.
  for (const std::string& input : inputs) {
    const std::size_t last_up = input.rfind("/../");
    if (input.starts_with('/') || last_up == std::string::npos) continue;
    link_input(job, place, input.substr(0, last_up) + "/..", made);
  }
  for (const std::string& input : inputs) {
    if (!input.starts_with('/')) link_input(job, place, input, made);
  }
  job.link(work_link, place);
  return {std::move(folder), place};
}

std::optional<WorkFolder> WorkFolder::find(const Folder& job) {
  const auto place = job.read_link(work_link);
  auto folder = job.find(work_link);
  if (!place || !folder) return std::nullopt;
  return WorkFolder(std::move(*folder), *place);
}

void WorkFolder::link_side_files() const {
  fs::path up = ".";
  std::string below;  // The folder that we have just come up from.
  for (fs::path place = place_; !place.empty(); place = place.parent_path()) {
    link_all(folder_.make(up), place, up, below);
    below = place.filename();
    up /= "..";
  }
}

void WorkFolder::require_links_intact(const std::vector<std::string>& inputs) const {
  for (const std::string& input : inputs) {
    if (input.starts_with('/') || folder_.type_of(input) != S_IFREG) continue;
    struct stat inside{};
    struct stat outside{};
    fstatat(folder_.descriptor(), input.c_str(), &inside, 0);
    fstatat(folder_.descriptor(), (way_out(place_) / input).c_str(), &outside, 0);
    if (inside.st_ino != outside.st_ino) {
      fail("the job wrote a file with the same name as its input {}: rename that input", input);
    }
  }
}

std::string WorkFolder::name_from_inside(const std::string& name) const {
  // The absolute path reads better in a message, but a socket's path must be short.
  constexpr std::size_t short_enough = 100;
  const fs::path user = fs::current_path();
  std::string absolute = user / name;
  if (absolute.size() <= short_enough && access(user.c_str(), X_OK) == 0) return absolute;
  return way_out(place_) / name;
}

}  // namespace kit
