// The app that the grader gives to a submission's workers. It stops at the start of each task to
// hear from the grader, and then runs the app named by MRLAB_APP, or else a pairs app of its own.
#pragma once

#include "kit/app.h"

namespace probe {

const kit::App& app();

}  // namespace probe
