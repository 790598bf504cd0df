#include <fmt/core.h>

#include <utility>

#include "coordinator/core/demand.h"
#include "coordinator/core/scheduler.h"

namespace faro::coordinator {

void Scheduler::CommitTask(Job& job, TaskId id, AttemptId committed_attempt, const WorkerId& worker,
                           uint64_t digest) {
  Stage& stage = job.stages[id.stage];
  Task& task = job.task(id);
  if (task.committed_attempt == 0) ++stage.committed_count;
  if (task.runs_lost) --stage.lost_output_count;
  stage.pending.erase(id.index);
  task.committed_attempt = committed_attempt;
  task.digest = digest;
  task.runs_lost = false;
  task.arrived_corrupt = false;

  if (job.graph.HasShuffleOutput(id.stage))
    stage.unreleased_runs[worker].push_back(committed_attempt);
  if (stage.shuffles_out.empty()) return;
  task.output_worker = &GetOrCreateWorker(worker);
  if (task.output_worker->state != Worker::WorkerState::kDisconnected) job.RegisterOutput(id);
}

// After a restart, commits name workers that have not joined yet. Each gets one lease period to
// join.
state::Worker& Scheduler::GetOrCreateWorker(const WorkerId& id) {
  const auto [entry, is_new] = workers_.try_emplace(id);
  if (is_new) entry->second = {.id = id, .deadline = clock_ + policy_.lease};
  return entry->second;
}

// The task is re-executed only if its stage is required.
void Scheduler::DropRuns(Job& job, TaskId id, const std::string& cause) {
  Stage& stage = job.stages[id.stage];
  Task& task = job.task(id);
  if (++task.loss_count >= policy_.max_losses) {
    FailJob({task.committed_attempt, job.id, id, task.output_worker->id}, cause, task.loss_count);
  }
  actions_.emplace_back(RunsLost{{task.committed_attempt, job.id, id, task.output_worker->id}});
  job.UnregisterOutput(id);
  task.output_worker = nullptr;
  task.runs_lost = true;
  ++stage.lost_output_count;
  stage.pending.insert(id.index);
}

void Scheduler::DropRunsOn(Job& job, const Worker& output_worker, const std::string& cause) {
  for (const TaskId id : job.FindTasksWithRunsOn(output_worker)) DropRuns(job, id, cause);
}

void Scheduler::ReopenDependents(Job& job, StageId changed) {
  const std::string cause =
      fmt::format("a re-executed {} produced different output", job.graph.stages[changed].name);
  for (const StageId id : FindDependentStages(job, changed)) {
    Stage& stage = job.stages[id];
    if (stage.committed_count == 0 && stage.attempts.empty()) continue;
    EndAttempts(stage.attempts, Outcome::kUnneeded, cause);
    for (uint32_t index = 0; index < stage.tasks.size(); ++index) {
      stage.tasks[index].committed_attempt = 0;
      stage.tasks[index].runs_lost = false;
      stage.pending.insert(index);
    }
    stage.committed_count = 0;
    stage.lost_output_count = 0;
    actions_.emplace_back(StageReopened{job.id, id});
    ReleaseRuns(job, stage);
  }
}

void Scheduler::ReleaseRuns(Job& job, Stage& stage) {
  for (Exchange* exchange : stage.shuffles_out) exchange->Clear();
  for (Task& task : stage.tasks) task.output_worker = nullptr;
  for (auto& [id, outputs] : std::exchange(stage.unreleased_runs, {})) {
    const auto worker = workers_.find(id);
    if (worker != workers_.end() && worker->second.state != Worker::WorkerState::kDisconnected) {
      actions_.emplace_back(RunsReleased{job.id, id, std::move(outputs)});
    } else {
      std::vector<AttemptId>& deferred_outputs = job.deferred_releases[id];
      deferred_outputs.append_range(outputs);
    }
  }
}

}  // namespace faro::coordinator
