#pragma once

#include <optional>
#include <stop_token>

#include "coordinator/jobs/job_record.h"
#include "coordinator/jobs/journal_writer.h"

namespace faro::coordinator {

// Finalizes a job that has left the scheduler: publishes its output if `status` is SUCCEEDED,
// writes the outcome to the journal, and removes its staged files. Blocks until all that is done.
//
// Returns the final status, which no client may receive earlier. While journal writes fail, it
// retries and passes the error to `on_delay`. If `stop` is requested meanwhile, it returns nullopt,
// and the next coordinator resumes the job.
std::optional<pb::JobStatus> FinalizeJobOutput(
    const JobRecord& job, pb::JobStatus status, JournalWriter& journal_writer,
    const std::stop_token& stop, const std::function<void(const std::string&)>& on_delay);

// Removes the unpublished files of an ended job, and then its plan in the journal. A failure is
// logged, and the next coordinator retries.
void CleanUpEndedJob(const pb::JobPlan& plan, JournalWriter& journal_writer,
                     const std::stop_token& stop);

}  // namespace faro::coordinator
