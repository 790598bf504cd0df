#pragma once

// The scheduler's model of the cluster. No state is stored per pair of producer and consumer.

#include <absl/container/flat_hash_map.h>

#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/core/events.h"
#include "coordinator/core/exchange.h"

namespace faro::coordinator::state {

struct Worker {
  enum class WorkerState { kActive, kDraining, kDisconnected };

  WorkerId id;
  std::string address;
  WorkerState state = WorkerState::kDisconnected;
  Time deadline{};          // When the worker is presumed dead, unless a heartbeat arrives.
  Time min_removal_time{};  // A draining worker that a job needs is not removed before this time.
  uint32_t slots = 0;
  uint32_t busy_slots = 0;
  std::set<AttemptId> attempts;
};

// A commit is valid until its stage is reopened. It outlives its runs, since the coordinator
// retains the rest of the result.
struct Task {
  std::vector<AttemptId> live_attempts;  // At most two; the second is speculative.
  AttemptId committed_attempt = 0;
  uint64_t digest = 0;  // The digest of the committed attempt's runs.
  // The worker that stores the committed runs. Null once they are lost or released.
  Worker* output_worker = nullptr;
  bool runs_lost = false;
  // Whether a consumer has already received the committed runs corrupt.
  bool arrived_corrupt = false;
  int failure_count = 0;
  int loss_count = 0;
  std::vector<WorkerId> failed_workers;

  bool has_output() const { return committed_attempt != 0 && !runs_lost; }
};

using RunsByWorker = std::map<WorkerId, std::vector<AttemptId>>;

struct Stage {
  std::vector<Exchange*> shuffles_in;
  std::vector<Exchange*> shuffles_out;

  bool required = false;   // Whether the stage's output is needed and missing.
  bool finalized = false;  // Whether no fault can make the stage run again.
  bool checkpoint_released = false;

  std::vector<Task> tasks;
  std::set<uint32_t> pending;  // The tasks with neither output nor a live attempt.
  uint32_t committed_count = 0;
  uint32_t lost_output_count = 0;  // The committed tasks whose runs are lost.
  RunsByWorker unreleased_runs;    // The runs still to be released, including those presumed lost.

  std::set<AttemptId> attempts;
  // The next three members are used only in a stage that fetches.
  uint32_t fetching_count = 0;
  std::set<AttemptId> ready;  // The attempts that have fetched their input, and wait for a slot.
  absl::flat_hash_map<const Worker*, uint32_t>
      attempts_per_worker;  // Counts live attempts in any phase.

  // The count and total run time of the committed attempts, for detecting stragglers.
  uint32_t timed_attempt_count = 0;
  Time total_time{};

  bool fetches() const { return !shuffles_in.empty(); }
  bool all_committed() const { return committed_count == tasks.size(); }
  uint32_t available_output_count() const { return committed_count - lost_output_count; }
  uint32_t CountAttemptsOn(const Worker& worker) const;
  // Returns the task that wrote `output`, if it is registered in a shuffle into this stage.
  std::optional<TaskId> FindProducer(AttemptId output) const;
};

// One job's failure history on one worker.
struct WorkerHealth {
  int failure_count = 0;  // Failures since the last success.
  bool excluded = false;
};

struct Job {
  // Creates a job with no committed task.
  explicit Job(const JobSubmitted& submission);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  // Applies AttemptSucceeded::new_graph. Registered outputs stay registered.
  void ReplaceGraph(const StageGraph& new_graph);

  Task& task(TaskId task_id) { return stages[task_id.stage].tasks[task_id.index]; }
  bool is_at_limit() const { return max_slots != 0 && used_slots >= max_slots; }
  // Returns the tasks whose runs `worker` stores. Scans the stages for which it has written runs.
  std::vector<TaskId> FindTasksWithRunsOn(const Worker& worker) const;
  // These two add the task's runs to, or remove them from, the exchange of every stage that fetches
  // them.
  void RegisterOutput(TaskId task_id);
  void UnregisterOutput(TaskId task_id);

  JobId id;
  StageGraph graph;
  Time task_timeout;
  int priority;
  uint32_t max_slots;
  std::vector<Stage> stages;  // Indexed like graph.stages.
  std::list<Exchange> exchanges;
  uint64_t registration_count = 0;       // The serial number of the latest registration.
  uint64_t completed_shuffle_count = 0;  // The number of registrations that completed a shuffle.
  RunsByWorker deferred_releases;  // Releases to send to disconnected workers if they reconnect.

  uint32_t used_slots = 0;      // The number of slots that the job occupies.
  uint64_t queue_position = 0;  // The order in the queue for slots; the lowest is first.
  Time time_slice_used{};       // The slot time used since queue_position was assigned.
  std::optional<Time> last_slot_freed;

  // The earliest bad input so far. The job ends once no running task can find an earlier one, so
  // that the error does not depend on timing.
  std::optional<JobFailed> bad_input;

  absl::flat_hash_map<const Worker*, WorkerHealth> worker_health;

 private:
  void ResetStage(StageId stage_id);
  void OpenExchangesInto(StageId stage_id);
};

struct Attempt {
  enum class Phase { kFetching, kReady, kRunning };

  AttemptId id;
  Job* job;
  TaskId task;
  Worker* worker;
  Phase phase;
  Time started{};  // When the attempt got its slot.
  Time last_progress{};
  uint64_t steps = 0;

  Stage& stage() const { return job->stages[task.stage]; }
  AttemptInfo info() const { return {id, job->id, task, worker->id}; }
};

}  // namespace faro::coordinator::state
