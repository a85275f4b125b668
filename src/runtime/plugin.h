// Loads an application from its .so file.
#pragma once

#include <filesystem>

#include "kit/app.h"

namespace kit {

// Returns the app that `path` exports. It stays loaded until the process ends.
// A bare name such as "wc" means the ready-made app of that name.
// Throws, naming the cause, if the file is not an app or was built for another interface version.
const App& load_app(const std::filesystem::path& path);

// Returns dlopen's handle for an app that load_app has returned.
void* handle_of(const App& app);

}  // namespace kit
