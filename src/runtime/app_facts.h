// What a worker must know about a loaded app before it joins a job.
#pragma once

#include <string>

#include "kit/app.h"

namespace kit {

// Returns a short text that describes the app's file and its settings. The settings are the
// environment variables whose names start with MR_, except MR_TRACE, MR_SEED and MR_IN_PLACE.
std::string identity_of(const App& app);

// Throws, naming what differs, unless the two identities are sure to give the same results.
void require_same_app(const std::string& ours, const std::string& the_jobs);

// Returns false only if the app uses no function and no library that could open a file by name.
bool may_open_files(const App& app);

}  // namespace kit
