// Says which input or key an app was working on when its process died.
#pragma once

#include "kit/app.h"
#include "runtime/folder.h"

namespace kit {

// Returns an app that calls `app`. If the process crashes or exits during such a call, it first
// prints the input's name or the key on standard error. It also writes `last_output` on standard
// output, for a program that is reading ours. Call this once in a process.
const App& with_crash_report(const App& app, std::string last_output = "");

// For a worker: also keeps a note of each call in a file in the job's private folder. The note is
// there even if the worker dies with no time to print, as when it runs out of memory.
void keep_crash_note(const Folder& job);

// For the coordinator: prints the note of each worker that has died inside the app, once.
void print_crash_notes(const Folder& job);

}  // namespace kit
