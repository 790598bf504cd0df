#include "coordinator/cluster/verification.h"

#include "common/base/error.h"
#include "common/ipc/proto_conversions.h"

namespace faro::coordinator {

void VerifyReportedFiles(Dispatcher& dispatcher, pb::AttemptReport& report) {
  if (report.result().files().empty() && !report.result().has_checkpoint()) return;
  try {
    const auto job = dispatcher.GetAttemptJob(report.session(), report.attempt());
    job->committer.VerifyAttempt(job->plan, report.attempt(), *report.mutable_result());
  } catch (const Error& error) {
    // The dispatcher ignores the report of an attempt that has ended.
    if (error.kind() == ErrorKind::kNotFound) return;
    // The worker's host is not at fault, so only a bad file name keeps its kind.
    const bool is_bad_input = error.kind() == ErrorKind::kBadInput;
    *report.mutable_failure() =
        MakeFailure(is_bad_input ? ErrorKind::kBadInput : ErrorKind::kInternal, error.what());
  }
}

}  // namespace faro::coordinator
