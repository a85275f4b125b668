#include "kit/plugin.h"

#include <dlfcn.h>

#include "kit/error.h"

namespace kit {

const App& load_app(const std::filesystem::path& path) {
  // Given a bare name, dlopen would search the system's folders and not the current one.
  const std::string absolute = std::filesystem::absolute(path);
  void* library = dlopen(absolute.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    std::string_view reason = dlerror();
    if (reason.starts_with(absolute + ": ")) reason.remove_prefix(absolute.size() + 2);
    fail("cannot load {} as an app (a .so file): {}", path.string(), reason);
  }

  auto* version = reinterpret_cast<int (*)()>(dlsym(library, "mr_app_version"));
  auto* exported = reinterpret_cast<const App* (*)()>(dlsym(library, "mr_app"));
  if (version == nullptr || exported == nullptr) {
    fail("{} is not an app: its source must end with MR_APP(...)", path.string());
  }
  if (version() != app_interface_version) {
    fail("{} was built for app interface {}, but this program has {}: rebuild both", path.string(),
         version(), app_interface_version);
  }
  const App& app = *exported();
  if (app.map == nullptr || app.reduce == nullptr) {
    fail("{} is incomplete: MR_APP needs both .map and .reduce", path.string());
  }
  return app;
}

}  // namespace kit
