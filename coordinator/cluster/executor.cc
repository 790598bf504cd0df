#include "coordinator/cluster/executor.h"

#include <spdlog/spdlog.h>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/ipc/message_socket.h"
#include "common/output/destination.h"
#include "common/rpc/credentials.h"
#include "common/rpc/log_tail.h"
#include "common/rpc/wire.h"
#include "coordinator/cluster/reports.h"

namespace faro::coordinator {
namespace {

// Whether the stage's parts go to a PartJoiner.
bool IsJoinedEarly(const JobRecord& job, StageId stage) {
  const auto declared_stage = static_cast<int>(job.graph().stages[stage].declared_index);
  return job.plan.joins_parts_early() &&
         job.plan.spec().description().stages(declared_stage).kind() == pb::Stage::REDUCE;
}

}  // namespace

Executor::Executor(Sessions& sessions, JournalWriter& journal_writer, BackgroundRunner& background,
                   Callbacks callbacks, bool is_private)
    : sessions_(sessions),
      journal_writer_(journal_writer),
      background_(background),
      callbacks_(std::move(callbacks)),
      is_private_(is_private) {}

void Executor::AddJob(std::shared_ptr<JobRecord> job) {
  const JobId id = job->id();
  jobs_[id] = std::move(job);
}

void Executor::EndJob(const JobId& id, pb::JobStatus::State state, const std::string& error) {
  pb::Command remove_command;
  remove_command.set_remove_job(id);
  sessions_.SendToAll(remove_command);

  std::shared_ptr<JobRecord> job = jobs_.extract(id).mapped();
  pb::JobStatus status = job->GetStatus();
  status.set_state(state);
  status.set_error(error);
  callbacks_.on_end(std::move(job), std::move(status));
}

Executor::Failures Executor::Execute(const std::vector<Action>& actions,
                                     const pb::AttemptReport* report) {
  Step step{report};
  for (const Action& action : actions) {
    std::visit([&](const auto& specific) { ExecuteAction(specific, step); }, action);
  }
  return std::move(step.failures);
}

void Executor::AppendLogTail(AttemptId attempt, const pb::LogTail& tail) {
  rpc::AppendToLog(tail.text(), tail.printed_bytes(), live_logs_[attempt]);
}

std::vector<pb::AttemptRecord> Executor::GetLiveLogs(const JobRecord& job, AttemptId after,
                                                     size_t max_count) const {
  std::vector<pb::AttemptRecord> records;
  for (const pb::AttemptStatus* attempt : job.timeline.ListRunningAttempts()) {
    if (attempt->attempt() <= after || !live_logs_.contains(attempt->attempt())) continue;
    records.emplace_back(BuildAttemptRecord(job, attempt->attempt())).set_is_running(true);
    if (records.size() == max_count) break;
  }
  return records;
}

std::shared_ptr<const pb::Task> Executor::FindLargeTask(AttemptId attempt) const {
  const auto found = large_tasks_.find(attempt);
  return found == large_tasks_.end() ? nullptr : found->second;
}

const pb::AttemptReport* Executor::Step::FindReport(AttemptId attempt) const {
  return report != nullptr && report->attempt() == attempt ? report : nullptr;
}

void Executor::ExecuteAction(const StartAttempt& action, Step& step) {
  const AttemptInfo& attempt = action.attempt;
  JobRecord& job = *jobs_.at(attempt.job);
  spdlog::debug("job={} task={}.{} attempt={} starts on {}", attempt.job, attempt.task.stage,
                attempt.task.index, attempt.id, attempt.worker);
  const auto session = sessions_.Find(attempt.worker);
  pb::Command command;
  pb::Assignment& assignment = *command.mutable_start() =
      job.CreateAssignment(attempt, session ? session->worker.host() : "");
  SaveAttemptStatus(attempt.job, job.timeline.Find(attempt.id));
  // A task record in the journal guarantees that the task's files survive a power failure.
  const bool is_never_published =
      assignment.task().writes_checkpoint() || IsTemporaryPart(job.plan, attempt.task.index);
  assignment.mutable_task()->set_output_is_transient(is_private_ && is_never_published);
  if (!session) return;
  if (const std::string error_message = AdaptAssignmentToWorker(assignment, session->worker);
      !error_message.empty()) {
    step.failures.try_emplace(attempt.job, job.FormatTask(attempt.task) + " " + error_message);
    return;
  }
  sessions_.Send(attempt.worker, std::move(command));
}

std::string Executor::AdaptAssignmentToWorker(pb::Assignment& assignment,
                                              const pb::JoinRequest& worker) {
  const size_t size = assignment.ByteSizeLong();
  const auto format_version_error = [&] {
    return "needs a later Faro than the worker on " + worker.host();
  };
  if (assignment.task().kind() == pb::Stage::STEPS &&
      worker.protocol() < rpc::kFirstProtocolWithSteps) {
    return format_version_error();
  }
  if (worker.protocol() == rpc::kFirstClusterProtocol) {
    // Too large a command would break the worker's stream, and so end other jobs' attempts too.
    const bool needs_newer_protocol = assignment.fetches() && assignment.keeps_runs();
    const bool fits = size < rpc::kMaxReplySize - kKiB && !needs_newer_protocol;
    return fits ? "" : format_version_error();
  }
  if (size > kMaxMessageSize - kMiB) {
    return fmt::format(
        "needs {} of input metadata, which exceeds the message size limit of {}; give the job "
        "fewer files",
        FormatSize(size), FormatSize(kMaxMessageSize - kMiB));
  }
  if (assignment.task().ByteSizeLong() > rpc::kPageSize) {
    const std::shared_ptr<const pb::Task> full_task(assignment.release_task());
    large_tasks_[assignment.attempt()] = full_task;
    assignment.set_task_is_large(true);
    pb::Task& task_stub = *assignment.mutable_task();
    task_stub.set_kind(full_task->kind());
    task_stub.set_stage(full_task->stage());
    task_stub.set_index(full_task->index());
    task_stub.set_output_directory(full_task->output_directory());
  }
  return "";
}

void Executor::ExecuteAction(const GrantSlot& action, Step& /*step*/) {
  const AttemptInfo& attempt = action.attempt;
  SaveAttemptStatus(attempt.job, &jobs_.at(attempt.job)->timeline.RecordSlotGrant(attempt.id));
  pb::Command command;
  command.set_grant_slot(action.attempt.id);
  sessions_.Send(action.attempt.worker, std::move(command));
}

void Executor::ExecuteAction(const AttemptAdopted& action, Step& /*step*/) {
  const AttemptInfo& attempt = action.attempt;
  spdlog::info("job={} task={}.{} attempt={} is adopted on {}", attempt.job, attempt.task.stage,
               attempt.task.index, attempt.id, attempt.worker);
}

void Executor::ExecuteAction(const AttemptEnded& action, Step& step) {
  const AttemptInfo& attempt = action.attempt;
  const std::shared_ptr<JobRecord>& job = jobs_.at(attempt.job);
  const pb::AttemptReport* const report = step.FindReport(attempt.id);
  if (action.outcome == AttemptEnded::Outcome::kCommitted) {
    RecordCommit(attempt, report->result(), step);
  } else {
    pb::Command command;
    command.set_stop(attempt.id);
    sessions_.Send(attempt.worker, std::move(command));
    DiscardAttemptFiles(job, attempt.id);
  }
  if (report != nullptr && report->has_progress())
    job->timeline.UpdateProgress(attempt.id, report->progress());
  const pb::AttemptStatus& ended =
      job->timeline.EndAttempt(attempt.id, action.outcome, action.cause);
  SaveAttemptStatus(attempt.job, &ended);
  ++attempts_ended_[ended.outcome()];
  SaveAttemptLog(action, step);
  large_tasks_.erase(attempt.id);
  live_logs_.erase(attempt.id);
  spdlog::log(action.cause.empty() ? spdlog::level::debug : spdlog::level::warn,
              "job={} task={}.{} attempt={} ended on {}: {}", attempt.job, attempt.task.stage,
              attempt.task.index, attempt.id, attempt.worker,
              action.cause.empty() ? "no error" : EscapeToSingleLine(action.cause));
}

void Executor::RecordCommit(const AttemptInfo& attempt, const pb::TaskResult& result, Step& step) {
  JobRecord& job = *jobs_.at(attempt.job);
  pb::Progress final_progress;
  final_progress.set_bytes(result.input_bytes());
  final_progress.set_total_bytes(result.input_bytes());
  job.timeline.UpdateProgress(attempt.id, final_progress);

  pb::TaskRecord task_record;
  task_record.set_stage(attempt.task.stage);
  task_record.set_index(attempt.task.index);
  task_record.set_attempt(attempt.id);
  task_record.set_worker(attempt.worker);
  *task_record.mutable_result() = result;
  if (job.results.HasCapacityForCounters(result)) {
    pb::TaskRecord journaled_record = task_record;
    journaled_record.mutable_result()->clear_partition_bytes();
    QueueJournalWrite(attempt.job, [id = attempt.job, journaled_record](Journal& journal) {
      journal.AddTaskRecord(id, journaled_record);
    });
  } else {
    task_record.mutable_result()->clear_counters();
    step.failures.try_emplace(
        attempt.job,
        fmt::format("{} exceeds the job's limit of {} counters, or of {} for all counter names",
                    job.FormatTask(attempt.task), kMaxCounters, FormatSize(kMaxCounterNameBytes)));
  }
  if (IsJoinedEarly(job, attempt.task.stage)) {
    if (!job.joiner) job.joiner = std::make_shared<PartJoiner>(job.plan);
    job.joiner->Add(task_record);
  }
  job.AddTaskRecord(std::move(task_record));
}

pb::AttemptRecord Executor::BuildAttemptRecord(const JobRecord& job, AttemptId attempt) const {
  const pb::AttemptStatus& status = *job.timeline.Find(attempt);
  pb::AttemptRecord record;
  record.set_attempt(attempt);
  record.set_number(status.number());
  record.set_task(job.FormatTask({status.stage(), status.task()}));
  record.set_host(fmt::format("{} ({})", status.host(), status.worker()));
  if (const auto log = live_logs_.find(attempt); log != live_logs_.end()) {
    record.set_log(log->second.text());
    record.set_printed_bytes(log->second.printed_bytes());
  }
  return record;
}

void Executor::SaveAttemptStatus(const JobId& job, const pb::AttemptStatus* attempt) {
  if (is_private_ || attempt == nullptr) return;
  QueueJournalWrite(
      job, [job, status = *attempt](Journal& journal) { journal.SaveAttemptStatus(job, status); });
}

// Without a report, as after a timeout, the log is the text received in heartbeats.
void Executor::SaveAttemptLog(const AttemptEnded& action, Step& step) {
  const AttemptInfo& attempt = action.attempt;
  const pb::AttemptReport* const report = step.FindReport(attempt.id);
  const bool has_printed =
      live_logs_.contains(attempt.id) || (report != nullptr && !report->log().empty());
  if (action.cause.empty() && !has_printed) return;
  pb::AttemptRecord log = BuildAttemptRecord(*jobs_.at(attempt.job), attempt.id);
  log.set_error(action.cause);
  if (report != nullptr && !report->log().empty()) {
    log.set_log(report->log());
    log.set_printed_bytes(std::max<uint64_t>(report->printed_bytes(), report->log().size()));
  }
  if (!action.cause.empty()) step.logs[attempt.id] = log.log();
  QueueJournalWrite(attempt.job,
                    [id = attempt.job, log](Journal& journal) { journal.AddAttempt(id, log); });
}

void Executor::ExecuteAction(const StageReopened& action, Step& /*step*/) {
  const std::shared_ptr<JobRecord>& job = jobs_.at(action.job);
  spdlog::warn(
      "job={} a re-executed upstream task produced different output; restarting the {} stage",
      action.job, job->graph().stages[action.stage].name);
  const std::vector<AttemptId> discarded_attempts = job->ReopenStage(action.stage);
  if (job->joiner && IsJoinedEarly(*job, action.stage))
    background_.Run([job, joiner = std::move(job->joiner)] { joiner->Stop(); });
  QueueJournalWrite(action.job, [this, job, action, discarded_attempts](Journal& journal) {
    journal.RemoveTaskRecords(action.job, action.stage);
    // The files are removed only now, since the journal must not refer to deleted files.
    for (const AttemptId attempt : discarded_attempts) DiscardAttemptFiles(job, attempt);
  });
  for (const AttemptId attempt : discarded_attempts)
    SaveAttemptStatus(action.job, job->timeline.MarkDiscarded(attempt));
}

void Executor::ExecuteAction(const RunsLost& action, Step& /*step*/) {
  const AttemptInfo& committed_attempt = action.committed_attempt;
  SaveAttemptStatus(committed_attempt.job,
                    jobs_.at(committed_attempt.job)->timeline.MarkDiscarded(committed_attempt.id));
}

void Executor::ExecuteAction(const RunsReleased& action, Step& /*step*/) {
  pb::Command command;
  command.mutable_release()->set_job(action.job);
  command.mutable_release()->mutable_attempts()->Assign(action.outputs.begin(),
                                                        action.outputs.end());
  sessions_.Send(action.worker, std::move(command));
}

void Executor::ExecuteAction(const CheckpointReleased& action, Step& /*step*/) {
  const std::shared_ptr<JobRecord>& job = jobs_.at(action.job);
  std::vector<AttemptId> writers;
  for (const auto& [task, task_record] : job->results.GetTaskRecords(action.stage))
    writers.push_back(task_record.attempt());
  QueueJournalWrite(action.job, [this, job, writers](Journal& journal) {
    journal.Sync();  // A power failure must not undo the commits that made the checkpoint obsolete.
    for (const AttemptId attempt : writers) DiscardAttemptFiles(job, attempt);
  });
}

void Executor::ExecuteAction(const JobCompleted& action, Step& step) {
  if (const auto failure = step.failures.extract(action.job)) {
    return EndJob(action.job, pb::JobStatus::FAILED, failure.mapped());
  }
  EndJob(action.job, pb::JobStatus::SUCCEEDED, "");
}

void Executor::ExecuteAction(const JobFailed& action, Step& step) {
  const AttemptInfo& attempt = action.attempt;
  std::string error = action.cause;
  if (action.attempt_count > 0) {
    error = fmt::format(
        "{} failed {}, last on {}: {}{}", jobs_.at(attempt.job)->FormatTask(attempt.task),
        FormatQuantity(action.attempt_count, "time"), sessions_.FormatWorker(attempt.worker),
        action.cause, FormatLogTail(step.logs[attempt.id]));
  }
  EndJob(attempt.job, pb::JobStatus::FAILED, error);
}

void Executor::ExecuteAction(const WorkerRemoved& action, Step& /*step*/) {
  if (action.drained) {
    spdlog::info("worker={} has drained", action.worker);
    pb::Command command;
    command.mutable_leave();
    sessions_.Send(action.worker, std::move(command));
  } else {
    spdlog::warn("worker={} is presumed dead", action.worker);
  }
  sessions_.End(action.worker, action.drained ? "drained" : "lost");
}

void Executor::DiscardAttemptFiles(std::shared_ptr<JobRecord> job, AttemptId attempt) {
  background_.Run(
      [job = std::move(job), attempt] { job->committer.DiscardAttempt(job->plan, attempt); });
}

void Executor::QueueJournalWrite(const JobId& id, std::function<void(Journal&)> change) {
  journal_writer_.Enqueue([this, job = jobs_.at(id), change = std::move(change)](Journal& journal) {
    // After one failure nothing more is written, so that the journal holds a consistent earlier
    // state.
    if (!job->journal_state.failure.empty()) return;
    try {
      change(journal);
    } catch (const Error& error) {
      job->journal_state.failure = error.what();
      callbacks_.on_journal_failure(job->id(), error.what());
    }
  });
}

}  // namespace faro::coordinator
