// The main function of a program that uses the engine.
#pragma once

#include <functional>

#include "phoenix/engine.h"
#include "runtime/command_line.h"

namespace phoenix {

// Adds the engine's options and --stats to `command`, parses the arguments, and calls `body` with
// an engine. Returns the exit status, as CommandLine::run does.
int run_program(kit::CommandLine& command, int argc, char** argv,
                const std::function<void(Engine&)>& body);

}  // namespace phoenix
