#include "runtime/plugin.h"

#include <dlfcn.h>

#include <map>
#include <mutex>

#include "kit/error.h"

namespace kit {
namespace {

namespace fs = std::filesystem;

// Ready-made apps lie at a fixed place from the program, installed or in the build folder.
fs::path locate(const fs::path& path) {
  if (path.has_parent_path() || path.has_extension()) return path;
  std::error_code no_proc;
  const fs::path top = fs::read_symlink("/proc/self/exe", no_proc).parent_path().parent_path();
  for (const char* folder : {"lib/mrlab/apps", "mrapps"}) {
    fs::path file = top / folder / (path.string() + ".so");
    if (!no_proc && fs::exists(file)) return file;
  }
  return path;
}

std::mutex loading;

// An app is never unloaded. The table is never destroyed, as a thread may use an app during exit.
std::map<void*, App>& loaded_apps() {
  static auto& apps = *new std::map<void*, App>;
  return apps;
}

}  // namespace

const App& load_app(const std::filesystem::path& path) {
  // Given a bare name, dlopen would search the system's folders and not the current one.
  const std::string absolute = fs::absolute(locate(path));
  void* library = dlopen(absolute.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    std::string_view reason = dlerror();
    if (reason.starts_with(absolute + ": ")) reason.remove_prefix(absolute.size() + 2);
    fail("cannot load {} as an app (a .so file): {}", path.string(), reason);
  }

  auto* version = reinterpret_cast<int (*)()>(dlsym(library, "mr_app_version"));
  auto* exported = reinterpret_cast<const detail::ExportedApp* (*)()>(dlsym(library, "mr_app"));
  if (version == nullptr || exported == nullptr) {
    fail("{} is not an app: its source must end with MR_APP(...)", path.string());
  }
  if (version() != app_interface_version) {
    fail("{} was built for app interface {}, but this program has {}: rebuild both", path.string(),
         version(), app_interface_version);
  }
  const std::lock_guard lock(loading);
  const App& app = loaded_apps().emplace(library, exported()->to_app()).first->second;
  if (app.map == nullptr || app.reduce == nullptr) {
    fail("{} is incomplete: MR_APP needs both .map and .reduce", path.string());
  }
  return app;
}

void* handle_of(const App& app) {
  const std::lock_guard lock(loading);
  for (const auto& [library, loaded] : loaded_apps()) {
    if (&loaded == &app) return library;
  }
  fail("this app did not come from load_app");
}

}  // namespace kit
