#include "coordinator/core/scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "coordinator/core/demand.h"

namespace faro::coordinator {

std::vector<Action> Scheduler::Step(const Event& event, Time now) {
  // A longer interval between two steps means that the coordinator itself was paused.
  const Time max_clock_step = std::clamp(policy_.lease / 4, Time(100), Time(1000));
  clock_ += std::clamp(now - last_step_.value_or(now), Time(0), max_clock_step);
  last_step_ = now;
  std::visit([this](const auto& specific) { HandleEvent(specific); }, event);
  // Most events are heartbeats, which free no slot and so need no search of the workers.
  if (const auto* heartbeat = std::get_if<WorkerHeartbeat>(&event);
      heartbeat != nullptr && !heartbeat->draining) {
    return {};
  }
  for (auto& [id, job] : jobs_) UpdateJobState(job);
  RemoveEndedJobs();
  AssignSlots();
  if (std::holds_alternative<Tick>(event)) StartSpeculativeAttempts();
  return std::exchange(actions_, {});
}

std::optional<AttemptInfo> Scheduler::FindAttempt(AttemptId attempt) const {
  const auto found = attempts_.find(attempt);
  return found == attempts_.end() ? std::nullopt : std::optional(found->second.info());
}

std::vector<Scheduler::Location> Scheduler::LocateMapOutputs(AttemptId attempt, uint64_t& cursor,
                                                             size_t max_count) const {
  const Attempt& fetcher = attempts_.at(attempt);
  std::vector<Exchange::Registration> registrations;
  for (const Exchange* exchange : fetcher.stage().shuffles_in) {
    std::ranges::copy(exchange->ListRegistrationsAfter(cursor, max_count),
                      std::back_inserter(registrations));
  }
  std::ranges::sort(registrations, {}, &Exchange::Registration::serial);
  if (registrations.size() > max_count) registrations.resize(max_count);

  std::vector<Location> locations;
  for (const Exchange::Registration& registration : registrations) {
    const Worker& output_worker = *fetcher.job->task(registration.producer).output_worker;
    locations.push_back({registration.output, output_worker.id, output_worker.address});
    cursor = registration.serial;
  }
  return locations;
}

bool Scheduler::CanLocateAll(AttemptId attempt) const {
  return std::ranges::all_of(attempts_.at(attempt).stage().shuffles_in, &Exchange::complete);
}

uint64_t Scheduler::CountCompletedShuffles() const {
  uint64_t count = 0;
  for (const auto& [id, job] : jobs_) count += job.completed_shuffle_count;
  return count;
}

uint32_t Scheduler::CountCommittedTasks(const JobId& job, StageId stage) const {
  const Stage& found = jobs_.at(job).stages[stage];
  return found.finalized ? found.tasks.size() : found.available_output_count();
}

Scheduler::WaitReason Scheduler::GetWaitReason(const JobId& id) const {
  const Job& job = jobs_.at(id);
  bool needs_slot = false;
  bool has_missing_runs = false;
  for (StageId stage_id = 0; stage_id < job.stages.size(); ++stage_id) {
    const Stage& stage = job.stages[stage_id];
    if (!CanStartStage(job, stage_id)) continue;
    needs_slot |= stage.fetches() ? !stage.ready.empty() : !stage.pending.empty();
    // Runs that are neither registered nor to be recreated are on a disconnected worker.
    has_missing_runs |= std::ranges::any_of(stage.shuffles_in, [&](const Exchange* exchange) {
      const Stage& producer = job.stages[exchange->producer()];
      return !exchange->complete() && producer.available_output_count() == producer.tasks.size();
    });
  }
  uint32_t disconnected_slots = 0;
  for (const auto& [name, worker] : workers_) {
    if (worker.state == Worker::WorkerState::kDisconnected)
      disconnected_slots += worker.busy_slots - CountSlotsOfOtherJobs(job, worker);
  }
  if (job.used_slots > disconnected_slots)
    return needs_slot && job.is_at_limit() ? WaitReason::kAtSlotLimit : WaitReason::kNone;
  if (disconnected_slots > 0 || has_missing_runs) return WaitReason::kForWorkerToReconnect;
  if (active_slots_ == 0) return WaitReason::kForWorkerToJoin;
  return needs_slot ? WaitReason::kBehindOtherJobs : WaitReason::kNone;
}

Scheduler::WorkerLoad Scheduler::GetWorkerLoad(const WorkerId& worker) const {
  const Worker& found = workers_.at(worker);
  return {found.busy_slots, found.state == Worker::WorkerState::kDraining,
          std::ranges::any_of(
              jobs_, [&](const auto& job) { return IsWorkerExcluded(job.second, found); })};
}

void Scheduler::HandleEvent(const JobSubmitted& event) {
  const auto [entry, is_new] = jobs_.try_emplace(event.job, event);
  if (!is_new) return;
  Job& job = entry->second;
  job.queue_position = ++last_queue_position_;
  for (const JobSubmitted::CommittedTask& committed_task : event.committed_tasks) {
    CommitTask(job, committed_task.task, committed_task.attempt, committed_task.worker,
               committed_task.digest);
    if (committed_task.runs_lost && job.task(committed_task.task).output_worker != nullptr)
      DropRuns(job, committed_task.task, "its output was lost");
  }
  for (const JobSubmitted::RunningAttempt& running_attempt : event.running_attempts)
    ResumeAttempt(job, running_attempt);
}

// The attempt counts as live until its worker reconnects without it, or the worker's lease expires.
void Scheduler::ResumeAttempt(Job& job, const JobSubmitted::RunningAttempt& running_attempt) {
  Attempt& attempt = AddAttempt(running_attempt.attempt, job, running_attempt.task,
                                GetOrCreateWorker(running_attempt.worker));
  if (attempt.phase == Attempt::Phase::kFetching && running_attempt.has_slot) {
    --attempt.stage().fetching_count;
    AcquireSlot(attempt);
  }
  if (job.task(running_attempt.task).has_output()) EndAttempt(attempt.id, Outcome::kUnneeded);
}

void Scheduler::HandleEvent(const JobAborted& event) {
  if (jobs_.contains(event.job)) ending_jobs_.try_emplace(event.job);
}

void Scheduler::HandleEvent(const Tick& /*event*/) {
  RemoveExpiredAndDrained();
  std::vector<AttemptId> timed_out_attempts;
  for (auto& [id, attempt] : attempts_) {
    // The time that an attempt waits for runs does not count toward its timeout.
    if (attempt.phase == Attempt::Phase::kFetching &&
        !std::ranges::all_of(attempt.stage().shuffles_in, &Exchange::complete)) {
      attempt.last_progress = clock_;
    }
    if (attempt.phase != Attempt::Phase::kReady &&
        clock_ - attempt.last_progress > attempt.job->task_timeout) {
      timed_out_attempts.push_back(id);
    }
  }
  for (const AttemptId id : timed_out_attempts) {
    if (const Attempt* attempt = FindLiveAttempt(id)) {
      const std::chrono::duration<double> timeout = attempt->job->task_timeout;
      EndAttemptAndPenalizeWorker(
          id, Outcome::kFailed,
          fmt::format("it made no progress for {} s (see --task-timeout)", timeout.count()), 1);
    }
  }
}

// Runs after an event: stops the attempts of stages that are not required, and releases output that
// can never be needed again.
void Scheduler::UpdateJobState(Job& job) {
  MarkRequiredStages(job);
  for (const Stage& stage : job.stages) {
    if (!stage.required) EndAttempts(stage.attempts, Outcome::kUnneeded);
  }
  const std::vector<bool> may_run = FindStagesThatMayRun(job);
  for (StageId id = 0; id < job.stages.size(); ++id) {
    Stage& stage = job.stages[id];
    if (!stage.finalized && !may_run[id]) {
      stage.finalized = true;
      ReleaseRuns(job, stage);
    }
  }
  if (std::ranges::all_of(job.stages, &Stage::finalized)) {
    ending_jobs_.try_emplace(job.id, JobCompleted{job.id});
    return;
  }
  for (StageId id = 0; id < job.stages.size(); ++id) {
    if (job.stages[id].checkpoint_released || !IsCheckpointObsolete(job, id)) continue;
    job.stages[id].checkpoint_released = true;
    actions_.emplace_back(CheckpointReleased{job.id, id});
  }
}

void Scheduler::FailJob(const AttemptInfo& attempt, const std::string& cause, int attempt_count) {
  ending_jobs_.try_emplace(attempt.job, JobFailed{attempt, cause, attempt_count});
}

void Scheduler::RemoveEndedJobs() {
  for (const auto& [id, job] : jobs_) {
    if (!job.bad_input) continue;
    const TaskId bad_task = job.bad_input->attempt.task;
    const auto is_earlier = [&](AttemptId other) {
      const Attempt& attempt = attempts_.at(other);
      return attempt.phase == Attempt::Phase::kRunning && attempt.task < bad_task;
    };
    const auto has_earlier_running_task = [&](const Stage& stage) {
      return std::ranges::any_of(stage.attempts, is_earlier);
    };
    if (std::ranges::none_of(job.stages, has_earlier_running_task))
      ending_jobs_.try_emplace(id, *job.bad_input);
  }
  for (auto& [id, final_action] : std::exchange(ending_jobs_, {})) {
    for (const Stage& stage : jobs_.at(id).stages) EndAttempts(stage.attempts, Outcome::kUnneeded);
    jobs_.erase(id);
    if (final_action) actions_.push_back(std::move(*final_action));
  }
  // A job's end frees all its runs anyway.
  std::erase_if(actions_, [this](const Action& action) {
    const auto* const release = std::get_if<RunsReleased>(&action);
    return release != nullptr && !jobs_.contains(release->job);
  });
}

}  // namespace faro::coordinator
