#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/core/events.h"
#include "coordinator/core/state.h"

namespace faro::coordinator {

struct Policy {
  // A worker that sends no heartbeat for this long is presumed dead. Workers also have this long to
  // reconnect after the coordinator has restarted.
  Time lease{10'000};
  // A worker whose connection has closed has this long to reconnect before its runs count as lost.
  Time reconnect_timeout{2'000};
  // A speculative attempt starts once the original has run for this long and for twice its stage's
  // mean, or once its fetch has stalled for this long. 0 disables speculation.
  Time speculate_after{10'000};
  // A job that has used slots for this long goes to the back of the queue.
  Time time_slice{3'000};
  // How long a slot may stay reserved for a job whose next task is fetching its last runs.
  Time slot_reservation_timeout{2'000};
  int max_failures = 4;  // The limit on failed attempts per task.
  int max_losses = 20;   // The limit per task on attempts and outputs lost to external faults.
  int max_worker_failures = 3;  // A job excludes a worker after this many consecutive failures.
};

// Decides what runs where, for all jobs. It is pure: it has no socket, thread, file or clock, and
// the same events give the same actions.
class Scheduler {
 public:
  explicit Scheduler(Policy policy = {}, AttemptId first_attempt = 1)
      : policy_(policy), next_attempt_(first_attempt) {}

  // `now` comes from a monotonic clock.
  std::vector<Action> Step(const Event& event, Time now);

  // Returns nullopt if `attempt` has ended.
  std::optional<AttemptInfo> FindAttempt(AttemptId attempt) const;

  // The string views are valid until the next Step.
  struct Location {
    MapOutput output;
    std::string_view worker;
    std::string_view address;
  };
  // Returns up to `max_count` map outputs that the live `attempt` has not yet received. Advances
  // `cursor`, which starts at 0.
  std::vector<Location> LocateMapOutputs(AttemptId attempt, uint64_t& cursor,
                                         size_t max_count) const;
  // Whether all the runs that the live `attempt` needs are registered.
  bool CanLocateAll(AttemptId attempt) const;
  // The count changes whenever CanLocateAll may have become true for some attempt.
  uint64_t CountCompletedShuffles() const;

  // Excludes the tasks whose runs are lost, for as long as those runs can be needed.
  uint32_t CountCommittedTasks(const JobId& job, StageId stage) const;

  enum class WaitReason {
    kNone,
    kForWorkerToJoin,
    kForWorkerToReconnect,
    kAtSlotLimit,
    kBehindOtherJobs
  };
  WaitReason GetWaitReason(const JobId& id) const;

  struct WorkerLoad {
    uint32_t busy_slots;
    bool draining;
    bool excluded;  // Whether any job has excluded the worker.
  };
  WorkerLoad GetWorkerLoad(const WorkerId& worker) const;

 private:
  using Attempt = state::Attempt;
  using Job = state::Job;
  using Stage = state::Stage;
  using Task = state::Task;
  using Worker = state::Worker;
  using Outcome = AttemptEnded::Outcome;

  // scheduler.cc: job submission, job termination and timer ticks.
  void HandleEvent(const JobSubmitted& event);
  void ResumeAttempt(Job& job, const JobSubmitted::RunningAttempt& running_attempt);
  void HandleEvent(const JobAborted& event);
  void HandleEvent(const Tick& event);
  void UpdateJobState(Job& job);
  void FailJob(const AttemptInfo& attempt, const std::string& cause, int attempt_count);
  void RemoveEndedJobs();

  // attempts.cc: the end of attempts, and its consequences.
  void HandleEvent(const AttemptFetched& event);
  void HandleEvent(const AttemptSucceeded& event);
  void HandleEvent(const AttemptFailed& event);
  void HandleEvent(const FetchFailed& event);
  Attempt* FindLiveAttempt(AttemptId id);
  void EndAttempt(AttemptId id, Outcome outcome, const std::string& cause = "");
  void EndAttempts(const std::set<AttemptId>& ids, Outcome outcome, const std::string& cause = "");
  void EndAttemptAndPenalizeWorker(AttemptId id, Outcome outcome, const std::string& cause,
                                   int failure_count);
  void HandleCorruptInput(const Attempt& attempt, const AttemptFailed& event);

  // outputs.cc: commits and their runs.
  void CommitTask(Job& job, TaskId id, AttemptId committed_attempt, const WorkerId& worker,
                  uint64_t digest);
  void DropRuns(Job& job, TaskId id, const std::string& cause);
  void DropRunsOn(Job& job, const Worker& output_worker, const std::string& cause);
  void ReopenDependents(Job& job, StageId changed);
  void ReleaseRuns(Job& job, Stage& stage);
  Worker& GetOrCreateWorker(const WorkerId& id);

  // workers.cc: worker membership and health.
  void HandleEvent(const WorkerJoined& event);
  void HandleEvent(const WorkerHeartbeat& event);
  void HandleEvent(const WorkerDisconnected& event);
  void AdoptAttempts(Worker& worker,
                     const std::vector<WorkerJoined::RunningAttempt>& reported_attempts);
  void ReconcileRuns(Job& job, const Worker& worker, const std::set<AttemptId>& stored_outputs);
  void SetWorkerState(Worker& worker, Worker::WorkerState new_state);
  void RemoveWorker(Worker& worker, bool drained, const std::string& cause);
  void RemoveExpiredAndDrained();
  void RecordWorkerFailures(Job& job, Worker& worker, int failure_count);
  static bool IsWorkerExcluded(const Job& job, const Worker& worker);

  // placement.cc: which attempt starts where.
  void AssignSlots();
  bool AssignSlotToJob(Job& job);
  bool GrantSlotToReadyAttempt(Stage& stage);
  Worker* FindWorkerForReservation(Job& job);
  void StartFetchers(Job& job);
  void StartSpeculativeAttempts();
  bool IsStraggler(const Attempt& attempt) const;
  Worker* ChooseWorker(Job& job, TaskId id);
  bool StartPendingTask(Job& job, StageId stage);
  void LaunchAttempt(Job& job, TaskId id, Worker& worker);
  Attempt& AddAttempt(AttemptId attempt_id, Job& job, TaskId id, Worker& worker);
  void AcquireSlot(Attempt& attempt);
  void FreeSlot(const Attempt& attempt);
  uint32_t CountSlotsOfOtherJobs(const Job& job, const Worker& worker) const;

  Policy policy_;
  // Advances only while the scheduler is being stepped, so that a pause of the coordinator expires
  // no lease.
  Time clock_{};
  std::optional<Time> last_step_;
  AttemptId next_attempt_;
  uint64_t last_queue_position_ = 0;
  uint32_t active_slots_ = 0;

  std::map<JobId, Job> jobs_;
  std::map<WorkerId, Worker> workers_;
  std::map<AttemptId, Attempt> attempts_;

  // State of the current step. Jobs are removed only after the event is handled, so references to
  // them stay valid.
  std::vector<Action> actions_;
  std::map<JobId, std::optional<Action>> ending_jobs_;
};

}  // namespace faro::coordinator
