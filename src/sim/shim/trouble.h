// Finds the place in the program where a process is, crashes, or loops for ever.
#pragma once

#include <cstddef>
#include <string_view>

#include "sim/wire.h"

namespace sim {

// Returns this thread's return addresses, as 32-bit offsets into the program. They are valid until
// the next call.
std::string_view here();

// From now on, a crash tells the kernel where it happened, and so does a loop that never yields.
void catch_trouble(Mode mode);

// Shows that the process is not in such a loop.
void note_progress(std::size_t threads);

// Once the time in MRLAB_DEBUG_AT has come, waits for a debugger to attach, and stops there.
void stop_if_debugged();

// Sends what has been posted, without ending the turn. Defined in process.cc.
void send_posts();

}  // namespace sim
