#pragma once

#include "client/local_cluster.h"
#include "client/submit.h"
#include "client/wait.h"

namespace faro::client {

// Implements `faro run`: submits `job` and waits for it, on a local cluster if no coordinator is
// specified. A signal, or a closed stdout when the result goes to stdout, cancels the job and then
// terminates this process with that signal.
void SubmitAndWait(const ConnectionOptions& connection, LocalOptions local, const JobOptions& job,
                   const WaitOptions& wait_options);

}  // namespace faro::client
