#pragma once

#include "coordinator/cluster/dispatcher.h"

namespace faro::coordinator {

// Turns a reported result into a failure, so that the task runs again, unless its files hold the
// bytes that it wrote. It blocks on the output's storage, so call it without a lock.
void VerifyReportedFiles(Dispatcher& dispatcher, pb::AttemptReport& report);

}  // namespace faro::coordinator
