#pragma once

#include "jobs/streaming/settings.h"

namespace faro::streaming {

// Returns a description of a common error in the command of `step` that the command's own message
// would not name, or "" if none is found. Inspects the files in the task's working directory.
std::string DiagnoseCommandFailure(const Step& step);

}  // namespace faro::streaming
