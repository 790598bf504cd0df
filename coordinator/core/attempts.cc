#include <algorithm>
#include <utility>

#include "coordinator/core/scheduler.h"

namespace faro::coordinator {

void Scheduler::HandleEvent(const AttemptFetched& event) {
  Attempt* const attempt = FindLiveAttempt(event.attempt);
  if (attempt == nullptr || attempt->phase != Attempt::Phase::kFetching) return;
  attempt->phase = Attempt::Phase::kReady;
  --attempt->stage().fetching_count;
  attempt->stage().ready.insert(attempt->id);
}

void Scheduler::HandleEvent(const AttemptSucceeded& event) {
  const Attempt* const live = FindLiveAttempt(event.attempt);
  if (live == nullptr || live->phase != Attempt::Phase::kRunning) return;
  const Attempt attempt = *live;
  Job& job = *attempt.job;
  if (event.new_graph) job.ReplaceGraph(*event.new_graph);
  const Task& task = job.task(attempt.task);

  // Other tasks may depend on the earlier output, which must never be mixed with this one.
  if (task.committed_attempt != 0 && task.digest != event.digest)
    ReopenDependents(job, attempt.task.stage);

  CommitTask(job, attempt.task, attempt.id, attempt.worker->id, event.digest);
  EndAttempt(attempt.id, Outcome::kCommitted);
  if (!task.live_attempts.empty()) EndAttempt(task.live_attempts.front(), Outcome::kUnneeded);

  ++attempt.stage().timed_attempt_count;
  attempt.stage().total_time += clock_ - attempt.started;
  job.worker_health[attempt.worker].failure_count = 0;
}

void Scheduler::HandleEvent(const AttemptFailed& event) {
  const Attempt* const attempt = FindLiveAttempt(event.attempt);
  if (attempt == nullptr) return;
  if (event.corrupt_output != 0) return HandleCorruptInput(*attempt, event);
  Job& job = *attempt->job;
  switch (event.kind) {
    case ErrorKind::kBadInput:
    case ErrorKind::kUsage:
      if (!job.bad_input || attempt->task < job.bad_input->attempt.task) {
        job.bad_input = {attempt->info(), event.cause, 0};
      }
      return EndAttempt(event.attempt, Outcome::kFailed, event.cause);
    case ErrorKind::kHost:
      return EndAttemptAndPenalizeWorker(event.attempt, Outcome::kFailed, event.cause,
                                         policy_.max_worker_failures);
    default:
      return EndAttemptAndPenalizeWorker(event.attempt, Outcome::kFailed, event.cause, 1);
  }
}

void Scheduler::HandleCorruptInput(const Attempt& attempt, const AttemptFailed& event) {
  Job& job = *attempt.job;
  const std::optional<TaskId> producer = attempt.stage().FindProducer(event.corrupt_output);
  EndAttempt(event.attempt, Outcome::kLost, event.cause);
  if (!producer) return;
  // The corruption may have happened in transit, so the runs are fetched once more before they are
  // dropped.
  Task& task = job.task(*producer);
  if (std::exchange(task.arrived_corrupt, true)) {
    RecordWorkerFailures(job, *task.output_worker, 1);
    DropRuns(job, *producer, event.cause);
  }
}

void Scheduler::HandleEvent(const FetchFailed& event) {
  for (const MapOutput& output : event.outputs) {
    const Attempt* const attempt = FindLiveAttempt(event.attempt);
    if (attempt == nullptr || attempt->phase != Attempt::Phase::kFetching) return;
    // Unregistered runs will be registered again, when their worker reconnects or their task is
    // committed again.
    const std::optional<TaskId> producer = attempt->stage().FindProducer(output.attempt);
    if (!producer) continue;
    Job& job = *attempt->job;
    Worker* const source = job.task(*producer).output_worker;

    if (event.reason == FetchFailed::Reason::kOutputMissing) {
      DropRuns(job, *producer, event.cause);
      RecordWorkerFailures(job, *source, 1);
    } else if (event.reason == FetchFailed::Reason::kSourceUnreachable ||
               IsWorkerExcluded(job, *source)) {
      DropRunsOn(job, *source, event.cause);
      RecordWorkerFailures(job, *source, policy_.max_worker_failures);
    } else {
      EndAttemptAndPenalizeWorker(event.attempt, Outcome::kLost, event.cause, 1);
    }
  }
}

state::Attempt* Scheduler::FindLiveAttempt(AttemptId id) {
  const auto found = attempts_.find(id);
  return found == attempts_.end() ? nullptr : &found->second;
}

void Scheduler::EndAttempt(AttemptId id, Outcome outcome, const std::string& cause) {
  const Attempt attempt = attempts_.extract(id).mapped();
  Job& job = *attempt.job;
  Stage& stage = attempt.stage();
  stage.attempts.erase(id);
  stage.ready.erase(id);
  attempt.worker->attempts.erase(id);
  if (attempt.phase == Attempt::Phase::kFetching) --stage.fetching_count;
  if (attempt.phase == Attempt::Phase::kRunning) FreeSlot(attempt);
  if (stage.fetches() && --stage.attempts_per_worker[attempt.worker] == 0)
    stage.attempts_per_worker.erase(attempt.worker);
  actions_.emplace_back(AttemptEnded{attempt.info(), outcome, cause});

  Task& task = job.task(attempt.task);
  std::erase(task.live_attempts, id);
  if (!task.has_output() && task.live_attempts.empty()) stage.pending.insert(attempt.task.index);
  const uint32_t stage_max_attempts = job.graph.stages[attempt.task.stage].max_attempts;
  const int max_attempts =
      stage_max_attempts != 0 ? static_cast<int>(stage_max_attempts) : policy_.max_failures;
  if (outcome == Outcome::kFailed && ++task.failure_count >= max_attempts) {
    FailJob(attempt.info(), cause, task.failure_count);
  }
  if (outcome == Outcome::kLost && ++task.loss_count >= policy_.max_losses) {
    FailJob(attempt.info(), cause, task.loss_count);
  }
}

void Scheduler::EndAttempts(const std::set<AttemptId>& ids, Outcome outcome,
                            const std::string& cause) {
  while (!ids.empty()) EndAttempt(*ids.begin(), outcome, cause);
}

void Scheduler::EndAttemptAndPenalizeWorker(AttemptId id, Outcome outcome, const std::string& cause,
                                            int failure_count) {
  const Attempt attempt = attempts_.at(id);
  attempt.job->task(attempt.task).failed_workers.push_back(attempt.worker->id);
  EndAttempt(id, outcome, cause);
  RecordWorkerFailures(*attempt.job, *attempt.worker, failure_count);
}

}  // namespace faro::coordinator
