#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <stdexcept>
#include <vector>

#include "coordinator/core/events.h"

namespace faro::coordinator {

// For each task whose output an attempt has read, a digest of what it got.
using Inputs = std::map<TaskId, uint64_t>;

inline void CheckInvariant(bool invariant, const char* message) {
  if (!invariant) throw std::logic_error(message);
}

// Tracks the scheduler's events and actions independently, and throws when an action violates an
// invariant. Its records also serve as the journal.
class InvariantChecker {
 public:
  // What the simulated workers actually did. Results that are passed at an attempt's start count as
  // read.
  std::map<AttemptId, uint64_t> output_digests;
  std::map<AttemptId, Inputs> input_digests;
  std::set<AttemptId> faulty_attempts;

  // For each job, the stages that end a round which the loop is configured to checkpoint.
  std::map<JobId, std::vector<StageId>> loop_checkpoints;

  int completed_job_count = 0;
  int adopted_attempt_count = 0;

  std::vector<JobId> ListRunningJobs() const;
  const std::map<TaskId, AttemptInfo>& GetCommits(const JobId& job) const {
    return jobs_.at(job).commits;
  }
  // Discards the state that a coordinator loses in a restart, and returns the events that resume
  // its jobs. `is_missed` decides whether the journal missed each attempt's start or slot grant.
  std::vector<JobSubmitted> Restart(const std::function<bool()>& is_missed);

  // A step is one event, the actions that follow it, and its end.
  void RecordEvent(const Event& event);
  void CheckAction(const Action& action);
  void EndStep();

  // Checks the location of `output` that `fetcher` receives. Returns the task that wrote it.
  TaskId CheckLocatedOutput(const AttemptInfo& fetcher, const MapOutput& output) const;

 private:
  struct Job {
    JobSubmitted submission;
    std::map<TaskId, AttemptInfo> commits;
    std::map<TaskId, int> failures;
    std::set<StageId> released_checkpoints;

    const StageGraph& graph() const { return submission.graph; }
    // All the tasks whose output reaches the stage, by any edge.
    std::set<TaskId> GetInputTasks(StageId stage) const;
  };

  void Handle(const JobSubmitted& event);
  void Handle(const JobAborted& event);
  void Handle(const WorkerJoined& event);
  void Handle(const WorkerDisconnected& event);
  void Handle(const AttemptFetched& event);
  void Handle(const AttemptFailed& event);
  void Handle(const FetchFailed& event);
  void Handle(const AttemptSucceeded& event);
  void Handle(const WorkerHeartbeat& /*event*/) {}
  void Handle(const Tick& /*event*/) {}

  void Handle(const StartAttempt& action);
  void Handle(const GrantSlot& action);
  void Handle(const AttemptAdopted& action);
  void Handle(const RunsLost& action);
  void Handle(const AttemptEnded& action);
  void Handle(const StageReopened& action);
  void Handle(const RunsReleased& action);
  void Handle(const CheckpointReleased& action);
  void Handle(const JobCompleted& action);
  void Handle(const JobFailed& action);
  void Handle(const WorkerRemoved& action);

  void AcquireSlot(const AttemptInfo& attempt);
  void CommitAttempt(Job& job, const AttemptInfo& attempt);
  void EndJob(const JobId& job);
  void MarkRunsPossiblyLost(const WorkerId& worker, const std::vector<AttemptId>& except = {});

  bool IsNeeded(const Job& job, TaskId task) const;
  bool MustFetch(const Job& job, TaskId task) const;
  void CheckLineage(const Job& job) const;
  void CheckReleased(const Job& job) const;
  void CheckLoopScratch(const Job& job) const;
  template <class Predicate>
  size_t CountLiveAttempts(Predicate predicate) const;

  std::map<JobId, Job> jobs_;
  std::map<WorkerId, uint32_t> slots_;  // The slot count of each connected worker.
  std::map<AttemptId, AttemptInfo> live_;
  std::map<AttemptId, WorkerId> writers_;  // The worker of every committed attempt.
  std::set<AttemptId> fetched_;
  std::set<AttemptId> in_slots_;
  std::set<AttemptId> possibly_lost_;  // The runs that the scheduler may consider lost.
  std::set<AttemptId> lost_;
  std::set<AttemptId> released_;
  AttemptId last_attempt_ = 0;

  // State of the current step.
  std::set<AttemptId> to_adopt_;
  std::set<JobId> releasing_;
  std::set<JobId> reopening_;  // The jobs with a reopened stage, until the commit that caused it.
  bool had_commit_or_join_ = false;
};

}  // namespace faro::coordinator
