// The map function of nocrash and crash.
#pragma once

#include <string>

#include "kit/app.h"

namespace apps {

inline void emit_file_facts(std::string_view name, std::string_view contents, kit::Emit emit) {
  emit("a", name);
  emit("b", std::to_string(name.size()));
  emit("c", std::to_string(contents.size()));
  emit("d", "xyzzy");
}

}  // namespace apps
