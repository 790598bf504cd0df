#include <algorithm>
#include <compare>
#include <cstddef>
#include <queue>
#include <tuple>

#include "coordinator/core/demand.h"
#include "coordinator/core/scheduler.h"

namespace faro::coordinator {
namespace {

// Fetching starts early enough to overlap with the producers, and late enough to use workers that
// are still joining.
bool ShouldStartFetching(const state::Stage& producer) {
  const bool all_started = producer.pending.empty() && producer.fetching_count == 0;
  return all_started || size_t{producer.available_output_count()} * 2 >= producer.tasks.size();
}

// The lowest rank is best. Health takes precedence over load: a task waits for a busy worker rather
// than return to one on which it failed.
struct WorkerRank {
  bool excluded = false;
  ptrdiff_t failure_count = 0;  // The failures of this task on the worker.
  double load = 0;              // 1 means fully loaded.
  double contention = 0;        // The fraction of the worker's slots that other jobs occupy.

  friend auto operator<=>(const WorkerRank&, const WorkerRank&) = default;
};

}  // namespace

void Scheduler::AssignSlots() {
  // A free slot goes to the job with the highest priority, then the fewest used slots, then the
  // lowest queue position.
  const auto has_lower_precedence = [](const Job* a, const Job* b) {
    return std::tie(b->priority, a->used_slots, a->queue_position) >
           std::tie(a->priority, b->used_slots, b->queue_position);
  };
  std::priority_queue<Job*, std::vector<Job*>, decltype(has_lower_precedence)> job_queue;
  for (auto& [id, job] : jobs_) job_queue.push(&job);
  std::vector<Worker*> reserved_workers;
  while (!job_queue.empty()) {
    Job& job = *job_queue.top();
    job_queue.pop();
    if (AssignSlotToJob(job)) {
      job_queue.push(&job);
    } else if (Worker* const worker = job_queue.empty() ? nullptr : FindWorkerForReservation(job)) {
      ++worker->busy_slots;
      reserved_workers.push_back(worker);
    }
  }
  for (Worker* const worker : reserved_workers) --worker->busy_slots;
  for (auto& [id, job] : jobs_) StartFetchers(job);
}

// Earlier stages come first, since the later ones may be waiting for them.
bool Scheduler::AssignSlotToJob(Job& job) {
  if (job.is_at_limit()) return false;
  for (StageId id = 0; id < job.stages.size(); ++id) {
    if (!CanStartStage(job, id)) continue;
    Stage& stage = job.stages[id];
    const bool assigned =
        stage.fetches() ? GrantSlotToReadyAttempt(stage) : StartPendingTask(job, id);
    if (assigned) return true;
  }
  return false;
}

bool Scheduler::GrantSlotToReadyAttempt(Stage& stage) {
  for (const AttemptId id : stage.ready) {
    Attempt& attempt = attempts_.at(id);
    if (attempt.worker->busy_slots < attempt.worker->slots) {
      AcquireSlot(attempt);
      actions_.emplace_back(GrantSlot{attempt.info()});
      stage.ready.erase(attempt.id);
      return true;
    }
  }
  return false;
}

// Between two stages a job briefly has nothing to run. If its only slot went to another job then,
// it would wait for one of that job's tasks at every stage.
state::Worker* Scheduler::FindWorkerForReservation(Job& job) {
  if (job.used_slots > 0 || !job.last_slot_freed ||
      clock_ - *job.last_slot_freed >= policy_.slot_reservation_timeout)
    return nullptr;
  StartFetchers(job);
  for (const Stage& stage : job.stages) {
    if (stage.fetching_count == 0 || !std::ranges::all_of(stage.shuffles_in, &Exchange::complete))
      continue;
    for (const AttemptId id : stage.attempts) {
      Worker* const worker = attempts_.at(id).worker;
      if (worker->busy_slots < worker->slots) return worker;
    }
  }
  return nullptr;
}

void Scheduler::StartFetchers(Job& job) {
  const auto should_start_fetching = [&](const Exchange* exchange) {
    return ShouldStartFetching(job.stages[exchange->producer()]);
  };
  for (StageId id = 0; id < job.stages.size(); ++id) {
    const Stage& stage = job.stages[id];
    if (stage.fetches() && CanStartStage(job, id) &&
        std::ranges::all_of(stage.shuffles_in, should_start_fetching)) {
      while (StartPendingTask(job, id)) {
      }
    }
  }
}

void Scheduler::StartSpeculativeAttempts() {
  if (policy_.speculate_after == Time(0)) return;
  for (const auto& [id, attempt] : attempts_) {
    Job& job = *attempt.job;
    if (!job.graph.stages[attempt.task.stage].allows_speculation ||
        !attempt.stage().pending.empty() || job.task(attempt.task).live_attempts.size() > 1 ||
        job.is_at_limit() || !IsStraggler(attempt)) {
      continue;
    }
    if (Worker* worker = ChooseWorker(job, attempt.task)) LaunchAttempt(job, attempt.task, *worker);
  }
}

bool Scheduler::IsStraggler(const Attempt& attempt) const {
  const Stage& stage = attempt.stage();
  switch (attempt.phase) {
    // Speculation would only compete with a fetch that makes progress.
    case Attempt::Phase::kFetching:
      return clock_ - attempt.last_progress >= policy_.speculate_after;
    case Attempt::Phase::kReady:
      return false;
    case Attempt::Phase::kRunning:
      return stage.timed_attempt_count > 0 &&
             clock_ - attempt.started >= std::max(policy_.speculate_after,
                                                  2 * stage.total_time / stage.timed_attempt_count);
  }
  return false;
}

state::Worker* Scheduler::ChooseWorker(Job& job, TaskId id) {
  const Stage& stage = job.stages[id.stage];
  const Task& task = job.task(id);
  const Worker* const original =
      task.live_attempts.empty() ? nullptr : attempts_.at(task.live_attempts[0]).worker;

  // A worker accepts as many fetchers per stage as it has slots: if stages shared that capacity, a
  // later stage could exhaust it while waiting for an earlier one.
  const auto compute_load = [&](const Worker& worker) {
    if (&worker == original) return 1.0;
    const uint32_t used_count = stage.fetches() ? stage.CountAttemptsOn(worker) : worker.busy_slots;
    return static_cast<double>(used_count) / worker.slots;
  };

  Worker* best = nullptr;
  WorkerRank best_rank;
  for (auto& [name, worker] : workers_) {
    if (worker.state != Worker::WorkerState::kActive) continue;
    WorkerRank rank{.load = compute_load(worker)};
    if (best != nullptr && best_rank <= rank) continue;  // Skips the lookups for most workers.
    rank.excluded = IsWorkerExcluded(job, worker);
    rank.failure_count = std::ranges::count(task.failed_workers, name);
    if (stage.fetches() && jobs_.size() > 1)
      rank.contention = static_cast<double>(CountSlotsOfOtherJobs(job, worker)) / worker.slots;
    if (best == nullptr || rank < best_rank) {
      best = &worker;
      best_rank = rank;
    }
  }
  return best_rank.load < 1 ? best : nullptr;
}

bool Scheduler::StartPendingTask(Job& job, StageId stage) {
  for (const uint32_t index : job.stages[stage].pending) {
    if (Worker* worker = ChooseWorker(job, {stage, index})) {
      LaunchAttempt(job, {stage, index}, *worker);
      return true;
    }
    // Only a task that has failed on some worker has stricter placement constraints than the tasks
    // after it.
    if (job.task({stage, index}).failed_workers.empty()) break;
  }
  return false;
}

void Scheduler::LaunchAttempt(Job& job, TaskId id, Worker& worker) {
  actions_.emplace_back(StartAttempt{AddAttempt(next_attempt_++, job, id, worker).info()});
}

state::Attempt& Scheduler::AddAttempt(AttemptId attempt_id, Job& job, TaskId id, Worker& worker) {
  Attempt& attempt =
      attempts_
          .emplace(attempt_id, Attempt{attempt_id, &job, id, &worker, Attempt::Phase::kFetching})
          .first->second;
  attempt.last_progress = clock_;
  Stage& stage = attempt.stage();
  stage.attempts.insert(attempt_id);
  worker.attempts.insert(attempt_id);
  job.task(id).live_attempts.push_back(attempt_id);
  stage.pending.erase(id.index);
  if (stage.fetches()) {
    ++stage.fetching_count;
    ++stage.attempts_per_worker[&worker];
  } else {
    AcquireSlot(attempt);
  }
  return attempt;
}

void Scheduler::AcquireSlot(Attempt& attempt) {
  attempt.phase = Attempt::Phase::kRunning;
  attempt.started = attempt.last_progress = clock_;
  ++attempt.worker->busy_slots;
  ++attempt.job->used_slots;
}

void Scheduler::FreeSlot(const Attempt& attempt) {
  Job& job = *attempt.job;
  --attempt.worker->busy_slots;
  --job.used_slots;
  job.last_slot_freed = clock_;
  job.time_slice_used += clock_ - attempt.started;
  if (job.time_slice_used < policy_.time_slice) return;
  job.time_slice_used = {};
  job.queue_position = ++last_queue_position_;
}

uint32_t Scheduler::CountSlotsOfOtherJobs(const Job& job, const Worker& worker) const {
  return std::ranges::count_if(worker.attempts, [&](AttemptId id) {
    const Attempt& attempt = attempts_.at(id);
    return attempt.job != &job && attempt.phase == Attempt::Phase::kRunning;
  });
}

}  // namespace faro::coordinator
