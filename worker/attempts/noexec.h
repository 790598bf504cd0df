#pragma once

// Handles a scratch disk that is mounted noexec. The worker respects the mount option: it runs
// installed programs, and no uploaded ones.

#include "common/base/file.h"
#include "common/ipc/job_process.h"

namespace faro::worker {

// Returns `uploaded` if its disk permits execution, or else the bundled job of this installation
// with the same build id. Throws kHost, with a hint, if there is none.
fs::path FindRunnableProgram(const fs::path& uploaded);

// If `working_directory` is mounted noexec, appends a hint to a failure that executing a file there
// may have caused.
void AppendNoexecHint(const fs::path& working_directory, JobOutcome& outcome);

}  // namespace faro::worker
