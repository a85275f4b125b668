// Plugins that the loader must refuse. CMake builds this once for each flaw.
#include "kit/app.h"

#if defined(FLAW_old_version)
extern "C" [[gnu::visibility("default")]] int mr_app_version() { return 0; }
extern "C" [[gnu::visibility("default")]] const kit::App* mr_app() { return nullptr; }
#elif defined(FLAW_no_reduce)
MR_APP(.map = [](std::string_view, std::string_view, kit::Emit) {})
#endif
