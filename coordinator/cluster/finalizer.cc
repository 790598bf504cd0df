#include "coordinator/cluster/finalizer.h"

#include <spdlog/spdlog.h>

#include <set>
#include <utility>

#include "common/base/hook.h"
#include "common/base/machine.h"
#include "common/base/wait.h"
#include "common/output/result_files.h"
#include "coordinator/jobs/advice.h"
#include "coordinator/output/committers.h"

namespace faro::coordinator {
namespace {

// Writes journal changes that must not fail, because they decide or follow a publication.
struct RetryingJournalWriter {
  using Change = std::function<void(Journal&)>;

  // Applies `change`, using the journal's reserved space if necessary, and retries until it
  // succeeds. Returns false if `stop` is requested first.
  bool WriteWithRetry(const Change& change) const {
    for (bool has_reported_delay = false;;) {
      try {
        journal_writer.Call([&](Journal& journal) { ApplyWithReservedSpace(journal, change); });
        return true;
      } catch (const Error& error) {
        if (!std::exchange(has_reported_delay, true)) on_delay(error.what());
      }
      if (!SleepUnlessStopped(std::chrono::milliseconds(200), stop)) return false;
    }
  }

  void ApplyWithReservedSpace(Journal& journal, const Change& change) const {
    for (;;) {
      try {
        return change(journal);
      } catch (const Error&) {
        detail.clear_attempts();  // The timeline is large and not essential.
        if (!journal.ReleaseReservedSpace()) throw;
      }
    }
  }

  JournalWriter& journal_writer;
  pb::JobDetail& detail;  // The detail that the changes save.
  const std::stop_token& stop;
  const std::function<void(const std::string&)>& on_delay;
};

// Publishes the job's output, and adds the notes, advice and output size to `status`.
void PublishJob(const JobRecord& job, const pb::JobDetail& detail, pb::JobStatus& status) {
  std::vector<pb::TaskRecord> committed_tasks = job.results.Reconcile(job.graph());
  if (job.joiner) job.joiner->Finish(committed_tasks);
  job.committer.Publish(job.plan, committed_tasks);

  for (const std::string& note : job.results.CollectNotes()) status.add_notes(note);
  for (const std::string& advice : GenerateAdvice(job.plan, status, detail))
    status.add_advice(advice);
  for (const pb::TaskRecord& task_record : committed_tasks) {
    for (const pb::OutputFile& file : task_record.result().files()) {
      if (file.name().starts_with(kSideFilePrefix)) continue;
      status.set_output_bytes(status.output_bytes() + file.size());
    }
  }
}

// Returns the upload ids of the committed attempts. After publication they are complete, and need
// no abort.
std::set<std::string> ListCommittedUploads(const JobRecord& job) {
  std::set<std::string> ids;
  for (const pb::TaskRecord& task_record : job.results.Reconcile(job.graph())) {
    for (const pb::OutputFile& file : task_record.result().files()) {
      if (!file.upload().empty()) ids.insert(file.upload());
    }
  }
  return ids;
}

// Removes the job's staged files, and aborts its uploads except `published`. Returns the error
// message, or "" on success.
std::string CleanUpUnpublished(const std::set<std::string>& published, const pb::JobPlan& plan,
                               JournalWriter& journal_writer, const std::stop_token& stop) {
  const JobId& id = plan.spec().id();
  try {
    auto uploads = journal_writer.Call([&](Journal& journal) { return journal.ListUploads(id); });
    std::erase_if(uploads,
                  [&](const PendingUpload& upload) { return published.contains(upload.id); });
    GetCommitter(plan.output()).CleanUpJob(plan, uploads, stop);
  } catch (const std::exception& error) {
    spdlog::error("job={} cleanup failed: {}", id, error.what());
    return error.what();
  }
  try {
    journal_writer.Call([&](Journal& journal) { journal.Compact(id); });
  } catch (const Error& error) {
    spdlog::error("{}", error.what());
  }
  return "";
}

void MarkFailed(pb::JobStatus& status, const std::string& error) {
  status.set_state(pb::JobStatus::FAILED);
  status.set_error(error);
}

}  // namespace

std::optional<pb::JobStatus> FinalizeJobOutput(
    const JobRecord& job, pb::JobStatus status, JournalWriter& journal_writer,
    const std::stop_token& stop, const std::function<void(const std::string&)>& on_delay) {
  const JobRecord::JournalState journal_state =
      journal_writer.Call([&](Journal&) { return job.journal_state; });
  if (journal_state.cancelled) {
    status.set_state(pb::JobStatus::CANCELLED);
    status.clear_error();
  } else if (!journal_state.failure.empty() && status.state() == pb::JobStatus::SUCCEEDED) {
    MarkFailed(status, journal_state.failure);
  }

  pb::JobDetail detail = job.GetDetail();
  const RetryingJournalWriter retrying_writer{journal_writer, detail, stop, on_delay};
  bool must_retain_staging = false;
  if (status.state() == pb::JobStatus::SUCCEEDED) {
    // This write also syncs the task records: after a power failure, no task of a published job may
    // run again.
    if (!retrying_writer.WriteWithRetry(
            [&](Journal& journal) { journal.SaveDetail(job.id(), detail); }))
      return std::nullopt;
    try {
      PublishJob(job, detail, status);
    } catch (const std::exception& error) {
      must_retain_staging = dynamic_cast<const RollbackError*>(&error) != nullptr;
      MarkFailed(status, fmt::format("publishing failed on {}: {}", GetHostName(), error.what()));
    }
  }
  if (job.joiner) job.joiner->Stop();
  status.set_ended_unix_ms(GetUnixMilliseconds());
  status.set_as_of_unix_ms(status.ended_unix_ms());

  // Until the job's end is in the journal, a restart needs the staging directory to determine what
  // was published. If the directory must be retained, the plan is deleted with this write, so that
  // no restart removes the directory.
  const auto record_end = [&](Journal& journal) {
    journal.EndJob(status, detail, must_retain_staging);
  };
  if (!retrying_writer.WriteWithRetry(record_end)) return std::nullopt;
  RunTestHook("publish", "recorded");
  if (must_retain_staging) return status;

  std::set<std::string> published;
  if (status.state() == pb::JobStatus::SUCCEEDED) published = ListCommittedUploads(job);
  // The cleanup ignores `stop`, since the coordinator of a local run has no successor that could
  // finish it.
  if (const std::string cleanup_error = CleanUpUnpublished(published, job.plan, journal_writer, {});
      !cleanup_error.empty()) {
    status.add_notes("warning: " + cleanup_error);
    retrying_writer.WriteWithRetry(record_end);
  }
  return status;
}

void CleanUpEndedJob(const pb::JobPlan& plan, JournalWriter& journal_writer,
                     const std::stop_token& stop) {
  CleanUpUnpublished({}, plan, journal_writer, stop);
}

}  // namespace faro::coordinator
