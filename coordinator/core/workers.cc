#include <algorithm>

#include "coordinator/core/scheduler.h"

namespace faro::coordinator {

using WorkerState = state::Worker::WorkerState;

void Scheduler::HandleEvent(const WorkerJoined& event) {
  const auto predecessor = std::ranges::find_if(workers_, [&](const auto& entry) {
    return entry.second.address == event.address && entry.first != event.worker;
  });
  if (predecessor != workers_.end())
    RemoveWorker(predecessor->second, false, "its worker restarted");

  Worker& worker = workers_[event.worker];
  AdoptAttempts(worker, event.attempts);
  SetWorkerState(worker, WorkerState::kDisconnected);
  worker.id = event.worker;
  worker.address = event.address;
  worker.slots = event.slots;
  worker.deadline = clock_ + policy_.lease;
  SetWorkerState(worker, event.draining ? WorkerState::kDraining : WorkerState::kActive);
  // After a restart, the workers that will finish this worker's jobs may be about to join too.
  if (event.draining) worker.min_removal_time = clock_ + policy_.reconnect_timeout;

  const std::set<AttemptId> stored_outputs(event.map_outputs.begin(), event.map_outputs.end());
  for (auto& [id, job] : jobs_) ReconcileRuns(job, worker, stored_outputs);
}

// A slot grant may not have reached the worker or the journal. The attempt then ends, since it may
// depend on commits that are not in the journal.
void Scheduler::AdoptAttempts(Worker& worker,
                              const std::vector<WorkerJoined::RunningAttempt>& reported_attempts) {
  for (const AttemptId id : std::set(worker.attempts)) {
    Attempt& attempt = attempts_.at(id);
    const auto reported =
        std::ranges::find(reported_attempts, id, &WorkerJoined::RunningAttempt::attempt);
    if (reported == reported_attempts.end() ||
        reported->has_slot != (attempt.phase == Attempt::Phase::kRunning)) {
      EndAttempt(id, Outcome::kLost, "its worker reconnected");
      continue;
    }
    if (attempt.phase == Attempt::Phase::kReady) {
      attempt.phase = Attempt::Phase::kFetching;
      attempt.stage().ready.erase(id);
      ++attempt.stage().fetching_count;
    }
    attempt.last_progress = clock_;
    actions_.emplace_back(AttemptAdopted{attempt.info(), reported->has_slot});
  }
}

// Compares `stored_outputs` of a reconnected worker with the runs that it is expected to store.
void Scheduler::ReconcileRuns(Job& job, const Worker& worker,
                              const std::set<AttemptId>& stored_outputs) {
  for (const TaskId id : job.FindTasksWithRunsOn(worker)) {
    if (stored_outputs.contains(job.task(id).committed_attempt)) {
      job.RegisterOutput(id);
    } else {
      DropRuns(job, id, "its worker no longer has its output");
    }
  }
  if (auto deferred = job.deferred_releases.extract(worker.id)) {
    std::vector<AttemptId>& outputs = deferred.mapped();
    std::erase_if(outputs, [&](AttemptId output) { return !stored_outputs.contains(output); });
    if (!outputs.empty()) actions_.emplace_back(RunsReleased{job.id, worker.id, outputs});
  }
}

void Scheduler::HandleEvent(const WorkerHeartbeat& event) {
  const auto found = workers_.find(event.worker);
  if (found == workers_.end() || found->second.state == WorkerState::kDisconnected) return;
  Worker& worker = found->second;
  worker.deadline = clock_ + policy_.lease;
  if (event.draining) SetWorkerState(worker, WorkerState::kDraining);
  for (const auto& [id, steps] : event.attempts) {
    Attempt* const attempt = FindLiveAttempt(id);
    if (attempt == nullptr) continue;
    const bool assume_progress =
        !event.reports_fetch_progress && attempt->phase == Attempt::Phase::kFetching;
    if (steps > attempt->steps || assume_progress) attempt->last_progress = clock_;
    attempt->steps = std::max(attempt->steps, steps);
  }
  if (event.draining) RemoveExpiredAndDrained();
}

void Scheduler::HandleEvent(const WorkerDisconnected& event) {
  const auto found = workers_.find(event.worker);
  if (found == workers_.end() || found->second.state == WorkerState::kDisconnected) return;
  Worker& worker = found->second;
  EndAttempts(worker.attempts, Outcome::kLost, "its worker disconnected");
  SetWorkerState(worker, WorkerState::kDisconnected);
  worker.deadline = clock_ + policy_.reconnect_timeout;
  for (auto& [id, job] : jobs_) {
    for (const TaskId task : job.FindTasksWithRunsOn(worker)) job.UnregisterOutput(task);
  }
}

void Scheduler::SetWorkerState(Worker& worker, WorkerState new_state) {
  if (worker.state == WorkerState::kActive) active_slots_ -= worker.slots;
  worker.state = new_state;
  if (worker.state == WorkerState::kActive) active_slots_ += worker.slots;
}

void Scheduler::RemoveWorker(Worker& worker, bool drained, const std::string& cause) {
  EndAttempts(worker.attempts, Outcome::kLost, cause);
  SetWorkerState(worker, WorkerState::kDisconnected);
  for (auto& [id, job] : jobs_) {
    DropRunsOn(job, worker, cause);
    job.worker_health.erase(&worker);
  }
  actions_.emplace_back(WorkerRemoved{worker.id, drained});
  workers_.erase(workers_.find(worker.id));
}

void Scheduler::RemoveExpiredAndDrained() {
  // With no active worker left to finish the jobs, a draining worker could wait indefinitely.
  const auto is_needed = [this](const Worker& worker) {
    return (active_slots_ > 0 || clock_ < worker.min_removal_time) &&
           (!worker.attempts.empty() || std::ranges::any_of(jobs_, [&](const auto& entry) {
             return !entry.second.FindTasksWithRunsOn(worker).empty();
           }));
  };
  for (auto next = workers_.begin(); next != workers_.end();) {
    Worker& worker = (next++)->second;
    if (clock_ >= worker.deadline) {
      RemoveWorker(worker, false, "its worker's heartbeat timed out");
    } else if (worker.state == WorkerState::kDraining && !is_needed(worker)) {
      RemoveWorker(worker, true, "its worker left");
    }
  }
}

void Scheduler::RecordWorkerFailures(Job& job, Worker& worker, int failure_count) {
  job.worker_health[&worker].failure_count += failure_count;
  if (job.worker_health[&worker].failure_count < policy_.max_worker_failures) return;
  // The last usable worker is never excluded: the task then reaches max_attempts, which fails the
  // job with a cause.
  const bool has_alternative = std::ranges::any_of(workers_, [&](const auto& entry) {
    const Worker& other = entry.second;
    return &other != &worker && other.state == WorkerState::kActive &&
           !IsWorkerExcluded(job, other);
  });
  if (!has_alternative) return;
  job.worker_health[&worker].excluded = true;
  for (const AttemptId id : std::set(worker.attempts)) {
    const Attempt& attempt = attempts_.at(id);
    if (attempt.job == &job && attempt.phase == Attempt::Phase::kFetching) {
      EndAttempt(id, Outcome::kUnneeded, "its worker was excluded after failures");
    }
  }
}

bool Scheduler::IsWorkerExcluded(const Job& job, const Worker& worker) {
  const auto found = job.worker_health.find(&worker);
  return found != job.worker_health.end() && found->second.excluded;
}

}  // namespace faro::coordinator
