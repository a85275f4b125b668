#include "runtime/app_facts.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <set>
#include <sstream>

#include "kit/error.h"
#include "kit/input_file.h"
#include "runtime/plugin.h"

namespace kit {
namespace {

const link_map& library_of(const App& app) {
  const link_map* library = nullptr;
  if (dlinfo(handle_of(app), RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0) {
    fail("cannot find the app's file");
  }
  return *library;
}

// An identity has the app's name on its first line. Each other line is "WHAT=HASH".
std::set<std::string> facts_in(const std::string& identity) {
  std::istringstream lines(identity.substr(identity.find('\n') + 1));
  std::set<std::string> facts;
  for (std::string line; std::getline(lines, line);) facts.insert(line);
  return facts;
}

std::string fact(std::string_view what, std::string_view value) {
  return fmt::format("{}={:x}\n", printable(what), std::hash<std::string_view>()(value));
}

// Returns the names of all the functions and libraries that the app's file uses or offers.
std::string_view linked_names(const link_map& library) {
  ElfW(Addr) address = 0;
  std::size_t size = 0;
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) address = entry->d_un.d_ptr;
    if (entry->d_tag == DT_STRSZ) size = entry->d_un.d_val;
  }
  if (address < library.l_addr) address += library.l_addr;  // Most loaders have done this.
  return {reinterpret_cast<const char*>(address), size};    // NOLINT(performance-no-int-to-ptr)
}

bool could_open_a_file(std::string_view name) {
  // Libraries that open no file unless the app calls a function that is listed below.
  constexpr std::array plain_libraries{"libc.",   "libm.",   "libgcc_s.",  "libstdc++.",
                                       "libc++",  "libfmt.", "libpthread", "libutf8proc.",
                                       "libhwy.", "libre2.", "libabsl_"};
  constexpr std::array parts{"open", "filebuf", "fstream", "filesystem", "4file", "buffered_file"};
  constexpr std::array starts{"stat",      "lstat",    "fstatat", "__xstat",  "access",
                              "faccessat", "readlink", "scandir", "realpath", "glob",
                              "ftw",       "nftw",     "system",  "exec",     "posix_spawn",
                              "syscall",   "dlsym"};
  const auto starts_with = [&](const char* start) { return name.starts_with(start); };
  const auto holds = [&](const char* part) { return name.find(part) != std::string_view::npos; };
  if (holds(".so") && !holds("ld-linux") && !holds("ld64")) {
    return std::ranges::none_of(plain_libraries, starts_with);
  }
  return std::ranges::any_of(parts, holds) || std::ranges::any_of(starts, starts_with);
}

}  // namespace

std::string identity_of(const App& app) {
  const std::filesystem::path file = library_of(app).l_name;
  std::string identity = printable(file.filename().string()) + "\n" + fact("app", read_file(file));
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view name(*variable, std::strcspn(*variable, "="));
    if (name == "MR_TRACE" || name == "MR_SEED" || name == "MR_IN_PLACE") continue;
    if (name.starts_with("MR_")) identity += fact(name, *variable);
  }
  return identity;
}

void require_same_app(const std::string& ours, const std::string& the_jobs) {
  std::set<std::string> differences;
  std::ranges::set_symmetric_difference(facts_in(ours), facts_in(the_jobs),
                                        std::inserter(differences, differences.end()));
  if (differences.empty()) return;
  const auto before = [](char end, const std::string& text) {
    return text.substr(0, text.find(end));
  };
  const std::string what = before('=', *differences.rbegin());  // "app" sorts after "MR_".
  if (what != "app") {
    fail(
        "cannot join this job: its first worker has another value of {}; give every worker the "
        "same",
        what);
  }
  fail(
      "cannot join this job: its first worker runs {}, and this {} is another app or another build",
      before('\n', the_jobs), before('\n', ours));
}

bool may_open_files(const App& app) {
  for (std::string_view names = linked_names(library_of(app)); !names.empty();) {
    const std::string_view name = names.substr(0, names.find('\0'));
    if (could_open_a_file(name)) return true;
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
  return false;
}

}  // namespace kit
