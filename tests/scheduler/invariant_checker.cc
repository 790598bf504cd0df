#include "tests/scheduler/invariant_checker.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "coordinator/core/scheduler.h"

namespace faro::coordinator {

std::set<TaskId> InvariantChecker::Job::GetInputTasks(StageId stage) const {
  std::set<TaskId> inputs;
  for (const EdgeId edge : graph().stages[stage].in_edges) {
    const StageId from = graph().edges[edge].from;
    for (uint32_t i = 0; i < graph().stages[from].task_count; ++i) inputs.insert({from, i});
  }
  return inputs;
}

std::vector<JobId> InvariantChecker::ListRunningJobs() const {
  std::vector<JobId> ids;
  ids.reserve(jobs_.size());
  for (const auto& [id, job] : jobs_) ids.push_back(id);
  return ids;
}

std::vector<JobSubmitted> InvariantChecker::Restart(const std::function<bool()>& is_missed) {
  std::erase_if(live_, [&](const auto& /*attempt*/) { return is_missed(); });
  slots_.clear();
  std::vector<JobSubmitted> events;
  for (const auto& [id, job] : jobs_) {
    JobSubmitted& event = events.emplace_back(job.submission);
    for (const auto& [task, commit] : job.commits) {
      event.committed_tasks.push_back({task, commit.id, commit.worker, output_digests.at(commit.id),
                                       lost_.contains(commit.id)});
    }
    for (const auto& [number, attempt] : live_) {
      if (attempt.job != id) continue;
      if (job.graph().HasShuffleInput(attempt.task.stage) && is_missed()) in_slots_.erase(number);
      if (!in_slots_.contains(number)) fetched_.erase(number);
      event.running_attempts.push_back(
          {attempt.task, number, attempt.worker, in_slots_.contains(number)});
    }
  }
  return events;
}

void InvariantChecker::RecordEvent(const Event& event) {
  std::visit([this](const auto& specific) { Handle(specific); }, event);
}

void InvariantChecker::CheckAction(const Action& action) {
  std::visit([this](const auto& specific) { Handle(specific); }, action);
}

void InvariantChecker::EndStep() {
  CheckInvariant(to_adopt_.empty(), "a resumable attempt is not adopted");
  CheckInvariant(reopening_.empty(), "a stage is reopened although no output has changed");
  for (const JobId& job : std::exchange(releasing_, {})) {
    CheckInvariant(jobs_.contains(job), "runs are released in the step that ends their job");
  }
  if (!std::exchange(had_commit_or_join_, false)) return;
  for (const auto& [id, job] : jobs_) {
    CheckReleased(job);
    CheckLoopScratch(job);
  }
}

TaskId InvariantChecker::CheckLocatedOutput(const AttemptInfo& fetcher,
                                            const MapOutput& output) const {
  const Job& job = jobs_.at(fetcher.job);
  CheckInvariant(!released_.contains(output.attempt), "released runs are registered");
  uint32_t index = output.map;
  for (const StageId from : job.graph().GetProducers(fetcher.task.stage, Edge::Kind::kShuffle)) {
    const uint32_t tasks = job.graph().stages[from].task_count;
    if (index < tasks) {
      const auto commit = job.commits.find({from, index});
      CheckInvariant(commit != job.commits.end() && commit->second.id == output.attempt,
                     "the registered runs are not from their task's committed attempt");
      return {from, index};
    }
    index -= tasks;
  }
  throw std::logic_error("the registered runs have no task");
}

template <class Predicate>
size_t InvariantChecker::CountLiveAttempts(Predicate predicate) const {
  return std::ranges::count_if(live_, [&](const auto& entry) { return predicate(entry.second); });
}

// ---- Events: the scheduler's input. ----

void InvariantChecker::Handle(const JobSubmitted& event) {
  jobs_.try_emplace(event.job, Job{event}).first->second.submission.graph = event.graph;
}

void InvariantChecker::Handle(const AttemptSucceeded& event) {
  if (event.new_graph) jobs_.at(live_.at(event.attempt).job).submission.graph = *event.new_graph;
}

void InvariantChecker::Handle(const JobAborted& event) { jobs_.erase(event.job); }

void InvariantChecker::Handle(const WorkerJoined& event) {
  slots_[event.worker] = event.slots;
  MarkRunsPossiblyLost(event.worker, event.map_outputs);
  for (const auto& [attempt, has_slot] : event.attempts) {
    if (live_.contains(attempt) && has_slot == in_slots_.contains(attempt))
      to_adopt_.insert(attempt);
  }
  had_commit_or_join_ = true;
}

void InvariantChecker::Handle(const WorkerDisconnected& event) { slots_.erase(event.worker); }

void InvariantChecker::Handle(const AttemptFetched& event) { fetched_.insert(event.attempt); }

void InvariantChecker::Handle(const AttemptFailed& event) {
  possibly_lost_.insert(event.corrupt_output);
}

void InvariantChecker::Handle(const FetchFailed& event) {
  for (const MapOutput& output : event.outputs) {
    if (event.reason == FetchFailed::Reason::kOutputMissing) {
      possibly_lost_.insert(output.attempt);
    } else {
      MarkRunsPossiblyLost(writers_.at(output.attempt));
    }
  }
}

void InvariantChecker::MarkRunsPossiblyLost(const WorkerId& worker,
                                            const std::vector<AttemptId>& except) {
  for (const auto& [output, writer] : writers_) {
    if (writer == worker && !std::ranges::contains(except, output)) possibly_lost_.insert(output);
  }
}

// ---- Actions: the scheduler's output. ----

void InvariantChecker::Handle(const StartAttempt& action) {
  const AttemptInfo& attempt = action.attempt;
  CheckInvariant(attempt.id > std::exchange(last_attempt_, attempt.id),
                 "an attempt's id is reused");
  CheckInvariant(slots_.contains(attempt.worker), "an attempt starts on an unknown worker");
  CheckInvariant(jobs_.contains(attempt.job), "an attempt starts after its job's end");
  const Job& job = jobs_.at(attempt.job);
  const StageGraph& graph = job.graph();
  CheckInvariant(IsNeeded(job, attempt.task), "an unneeded task starts");
  if (const auto commit = job.commits.find(attempt.task); commit != job.commits.end()) {
    CheckInvariant(!released_.contains(commit->second.id), "released runs are recreated");
  }

  Inputs& inputs = input_digests[attempt.id];
  for (const EdgeId id : graph.stages[attempt.task.stage].in_edges) {
    const Edge& edge = graph.edges[id];
    CheckInvariant(
        edge.kind != Edge::Kind::kCheckpoint || !job.released_checkpoints.contains(edge.from),
        "a task needs a checkpoint that was released");
    for (uint32_t i = 0; i < graph.stages[edge.from].task_count; ++i) {
      const auto commit = job.commits.find({edge.from, i});
      if (edge.kind == Edge::Kind::kShuffle) {
        CheckInvariant(commit == job.commits.end() || !released_.contains(commit->second.id),
                       "a task needs runs that were released");
      } else {
        CheckInvariant(commit != job.commits.end(),
                       "a task starts without a result that leads to it");
        inputs[commit->first] = output_digests.at(commit->second.id);
      }
    }
  }

  live_[attempt.id] = attempt;
  CheckInvariant(CountLiveAttempts([&](const AttemptInfo& other) {
                   return other.task == attempt.task && other.job == attempt.job;
                 }) <= 2,
                 "a task has three attempts at once");
  if (!graph.HasShuffleInput(attempt.task.stage)) AcquireSlot(attempt);
}

void InvariantChecker::Handle(const GrantSlot& action) {
  const AttemptInfo& attempt = live_.at(action.attempt.id);
  CheckInvariant(fetched_.contains(attempt.id), "an attempt takes a slot while it fetches");
  CheckInvariant(IsNeeded(jobs_.at(attempt.job), attempt.task), "an unneeded task gets a slot");
  AcquireSlot(attempt);
}

void InvariantChecker::AcquireSlot(const AttemptInfo& attempt) {
  CheckInvariant(in_slots_.insert(attempt.id).second, "an attempt gets two slots");
  CheckInvariant(CountLiveAttempts([&](const AttemptInfo& other) {
                   return other.worker == attempt.worker && in_slots_.contains(other.id);
                 }) <= slots_.at(attempt.worker),
                 "a worker runs more tasks than it has slots");
  const uint32_t limit = jobs_.at(attempt.job).submission.max_slots;
  CheckInvariant(limit == 0 || CountLiveAttempts([&](const AttemptInfo& other) {
                                 return other.job == attempt.job && in_slots_.contains(other.id);
                               }) <= limit,
                 "a job uses more slots than max_slots");
}

void InvariantChecker::Handle(const AttemptAdopted& action) {
  CheckInvariant(to_adopt_.erase(action.attempt.id) == 1, "a non-resumable attempt is adopted");
  ++adopted_attempt_count;
  if (!action.has_slot) fetched_.erase(action.attempt.id);
}

void InvariantChecker::Handle(const RunsLost& action) { lost_.insert(action.committed_attempt.id); }

void InvariantChecker::Handle(const AttemptEnded& action) {
  const AttemptInfo& attempt = action.attempt;
  CheckInvariant(live_.erase(attempt.id) == 1, "an attempt ends twice");
  if (action.outcome == AttemptEnded::Outcome::kFailed) {
    CheckInvariant(faulty_attempts.contains(attempt.id),
                   "an external fault is counted against a task's max_attempts");
    ++jobs_.at(attempt.job).failures[attempt.task];
  } else if (action.outcome == AttemptEnded::Outcome::kCommitted) {
    CommitAttempt(jobs_.at(attempt.job), attempt);
  }
}

void InvariantChecker::CommitAttempt(Job& job, const AttemptInfo& attempt) {
  CheckInvariant(output_digests.contains(attempt.id), "an attempt is committed without finishing");
  CheckInvariant(
      input_digests.at(attempt.id).size() == job.GetInputTasks(attempt.task.stage).size(),
      "an attempt is committed without all its input");
  if (const auto earlier = job.commits.find(attempt.task); earlier != job.commits.end()) {
    CheckInvariant(job.graph().HasShuffleOutput(attempt.task.stage),
                   "a task without runs has two committed attempts");
    if (output_digests.at(earlier->second.id) != output_digests.at(attempt.id))
      reopening_.erase(attempt.job);
  }
  job.commits.insert_or_assign(attempt.task, attempt);
  writers_[attempt.id] = attempt.worker;
  had_commit_or_join_ = true;
  CheckLineage(job);
}

void InvariantChecker::Handle(const StageReopened& action) {
  Job& job = jobs_.at(action.job);
  std::erase_if(job.commits,
                [&](const auto& commit) { return commit.first.stage == action.stage; });
  reopening_.insert(action.job);
  CheckLineage(job);
}

void InvariantChecker::Handle(const RunsReleased& action) {
  CheckInvariant(slots_.contains(action.worker), "runs are released on a disconnected worker");
  for (const AttemptId output : action.outputs) {
    CheckInvariant(writers_.at(output) == action.worker, "runs are released on the wrong worker");
    released_.insert(output);
  }
  const Job& job = jobs_.at(action.job);
  const auto reads_released_runs = [&](const AttemptInfo& attempt) {
    if (attempt.job != action.job) return false;
    const auto producers = job.graph().GetProducers(attempt.task.stage, Edge::Kind::kShuffle);
    return std::ranges::any_of(job.commits, [&](const auto& commit) {
      return std::ranges::contains(producers, commit.first.stage) &&
             std::ranges::contains(action.outputs, commit.second.id);
    });
  };
  CheckInvariant(CountLiveAttempts(reads_released_runs) == 0,
                 "runs are released while a live attempt reads the data");
  releasing_.insert(action.job);
}

void InvariantChecker::Handle(const CheckpointReleased& action) {
  Job& job = jobs_.at(action.job);
  const auto reads_checkpoint = [&](const AttemptInfo& attempt) {
    if (attempt.job != action.job) return false;
    const auto producers = job.graph().GetProducers(attempt.task.stage, Edge::Kind::kCheckpoint);
    return std::ranges::contains(producers, action.stage);
  };
  CheckInvariant(CountLiveAttempts(reads_checkpoint) == 0,
                 "a checkpoint is released while a live attempt reads the data");
  job.released_checkpoints.insert(action.stage);
}

void InvariantChecker::Handle(const JobCompleted& action) {
  const Job& job = jobs_.at(action.job);
  for (StageId id = 0; id < job.graph().stages.size(); ++id) {
    const Stage& stage = job.graph().stages[id];
    for (uint32_t i = 0; stage.out_edges.empty() && i < stage.task_count; ++i) {
      CheckInvariant(job.commits.contains({id, i}), "a job completes with an uncommitted task");
    }
  }
  ++completed_job_count;
  EndJob(action.job);
}

void InvariantChecker::Handle(const JobFailed& action) {
  const Policy policy;
  const int failures = jobs_.at(action.attempt.job).failures[action.attempt.task];
  CheckInvariant(action.cause == "bad input" || failures >= policy.max_failures ||
                     action.attempt_count >= policy.max_losses,
                 "a job fails too early");
  CheckInvariant(!action.cause.empty(), "a job fails without a cause");
  EndJob(action.attempt.job);
}

void InvariantChecker::EndJob(const JobId& job) {
  CheckInvariant(
      CountLiveAttempts([&](const AttemptInfo& attempt) { return attempt.job == job; }) == 0,
      "an attempt outlives its job");
  jobs_.erase(job);
}

void InvariantChecker::Handle(const WorkerRemoved& action) {
  CheckInvariant(CountLiveAttempts([&](const AttemptInfo& attempt) {
                   return attempt.worker == action.worker;
                 }) == 0,
                 "an attempt outlives its worker");
  slots_.erase(action.worker);
  MarkRunsPossiblyLost(action.worker);
}

// ---- The invariants, checked per task, whereas the scheduler reasons about whole stages. ----

bool InvariantChecker::IsNeeded(const Job& job, TaskId task) const {
  const StageGraph& graph = job.graph();
  const auto commit = job.commits.find(task);
  const bool is_committed = commit != job.commits.end();
  if (graph.stages[task.stage].out_edges.empty()) return !is_committed;
  if (is_committed && !possibly_lost_.contains(commit->second.id)) return false;
  for (const EdgeId id : graph.stages[task.stage].out_edges) {
    const Edge& edge = graph.edges[id];
    for (uint32_t i = 0; i < graph.stages[edge.to].task_count; ++i) {
      const TaskId consumer{edge.to, i};
      const bool is_input_missing =
          edge.kind == Edge::Kind::kShuffle ? MustFetch(job, consumer) : !is_committed;
      if (is_input_missing && IsNeeded(job, consumer)) return true;
    }
  }
  return false;
}

// Whether `task` needs runs in order to continue.
bool InvariantChecker::MustFetch(const Job& job, TaskId task) const {
  bool has_attempt = false;
  for (const auto& [id, attempt] : live_) {
    if (attempt.task != task || attempt.job != job.submission.job) continue;
    if (!fetched_.contains(id)) return true;
    has_attempt = true;
  }
  return !has_attempt;
}

// Every commit depends only on currently valid commits. This holds after each action, since the
// coordinator may crash after any.
void InvariantChecker::CheckLineage(const Job& job) const {
  for (const auto& [task, commit] : job.commits) {
    CheckInvariant(task.index < job.graph().stages[task.stage].task_count,
                   "a round after a loop's end is committed");
    CheckInvariant(input_digests.at(commit.id).size() == job.GetInputTasks(task.stage).size(),
                   "a commit's input tasks differ from those in its graph");
    for (const auto& [input, digest] : input_digests.at(commit.id)) {
      const auto source = job.commits.find(input);
      CheckInvariant(source != job.commits.end() && output_digests.at(source->second.id) == digest,
                     "a commit depends on invalidated output");
    }
  }
}

// Once no remaining task reads or writes a shuffle, no connected worker retains runs.
void InvariantChecker::CheckReleased(const Job& job) const {
  const StageGraph& graph = job.graph();
  for (StageId id = 0; id < graph.stages.size(); ++id) {
    if (!graph.HasShuffleInput(id) && !graph.HasShuffleOutput(id)) continue;
    for (uint32_t i = 0; i < graph.stages[id].task_count; ++i) {
      if (!job.commits.contains({id, i})) return;
    }
  }
  for (const auto& [task, commit] : job.commits) {
    CheckInvariant(!graph.HasShuffleOutput(task.stage) || !slots_.contains(commit.worker) ||
                       released_.contains(commit.id) || possibly_lost_.contains(commit.id),
                   "runs are retained that no task can need");
  }
}

// Once a loop's checkpoint is committed, its earlier rounds retain no output.
void InvariantChecker::CheckLoopScratch(const Job& job) const {
  const StageGraph& graph = job.graph();
  const auto is_committed = [&](StageId id) {
    return std::ranges::count(job.commits, id, [](const auto& commit) {
             return commit.first.stage;
           }) == graph.stages[id].task_count;
  };
  for (const StageId checkpoint : loop_checkpoints.at(job.submission.job)) {
    const Stage& saved = graph.stages[checkpoint];
    if (saved.task_count == 0 || !is_committed(checkpoint)) continue;
    for (const auto& [task, commit] : job.commits) {
      const Stage& stage = graph.stages[task.stage];
      if (stage.step != saved.step || stage.round >= saved.round) continue;
      const bool is_released = graph.WritesCheckpoint(task.stage)
                                   ? job.released_checkpoints.contains(task.stage)
                                   : released_.contains(commit.id) ||
                                         possibly_lost_.contains(commit.id) ||
                                         !slots_.contains(commit.worker);
      CheckInvariant(is_released, "a round is retained although a later one is checkpointed");
    }
  }
}

}  // namespace faro::coordinator
