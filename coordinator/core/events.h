#pragma once

// The scheduler's input events and output actions.

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "common/base/error.h"
#include "common/plan/stage_graph.h"

namespace faro::coordinator {

using JobId = std::string;
using WorkerId = std::string;  // Identifies one worker process; new after a restart.
using AttemptId = uint64_t;    // Never reused; 0 is none.
using Time = std::chrono::milliseconds;

// The runs that one attempt stored on its worker, as identified by a task that fetches them.
struct MapOutput {
  uint32_t map;  // An index into the fetching task's StageGraph::CountRunSources.
  AttemptId attempt;
};

// ---- Events. Any event may be delayed or duplicated. ----

struct JobSubmitted {
  // A task that was committed before the coordinator restarted.
  struct CommittedTask {
    TaskId task;
    AttemptId attempt;
    WorkerId worker;
    uint64_t digest;
    bool runs_lost = false;
  };
  // An attempt that was live when the coordinator restarted. All the commits that it depends on are
  // in `committed_tasks`.
  struct RunningAttempt {
    TaskId task;
    AttemptId attempt;
    WorkerId worker;
    bool has_slot;
  };
  JobId job;
  StageGraph graph;
  Time task_timeout;  // An attempt fails after this long without progress.
  std::vector<CommittedTask> committed_tasks;
  std::vector<RunningAttempt> running_attempts;
  int priority = 0;        // A job with a higher value gets free slots first.
  uint32_t max_slots = 0;  // 0 is no limit.
};

struct JobAborted {
  JobId job;
};

// Also sent when a known worker reconnects.
struct WorkerJoined {
  // If `has_slot` is false, the attempt locates all its runs again, and then reports AttemptFetched
  // again.
  struct RunningAttempt {
    AttemptId attempt;
    bool has_slot;
  };
  WorkerId worker;
  std::string address;
  uint32_t slots;
  std::vector<AttemptId> map_outputs;    // The outputs that the worker stores.
  std::vector<RunningAttempt> attempts;  // The worker stops those that are not adopted.
  bool draining = false;
};

struct WorkerHeartbeat {
  struct Progress {
    AttemptId attempt;
    uint64_t steps;
  };
  WorkerId worker;
  std::vector<Progress> attempts;
  bool draining = false;
  // If false, a fetch is assumed to make progress for as long as its worker sends heartbeats.
  bool reports_fetch_progress = true;
};

struct WorkerDisconnected {
  WorkerId worker;
};

// An attempt has fetched all its runs, and needs a slot.
struct AttemptFetched {
  AttemptId attempt;
};

struct AttemptSucceeded {
  AttemptId attempt;
  uint64_t digest;  // The digest of the attempt's runs, if it stores any.
  // If set, committing the attempt replaces the job's graph, as when it ends a loop. Stage ids stay
  // the same, and only stages that depend on this attempt's stage may have different tasks or
  // incoming edges.
  std::shared_ptr<const StageGraph> new_graph;
};

struct AttemptFailed {
  AttemptId attempt;
  // kBadInput and kUsage are attributed to the input, kHost to the host, and other kinds to the
  // task.
  ErrorKind kind;
  std::string cause;
  // If not 0, this attempt's runs caused the failure, whatever `kind` is.
  AttemptId corrupt_output = 0;
};

// The attempt continues, and does not request `outputs` again until it receives their locations
// again.
struct FetchFailed {
  enum class Reason {
    kOutputMissing,      // The source worker reports that it cannot serve the outputs.
    kSourceUnreachable,  // The source responds to neither attempt nor coordinator.
    kSourceReachable,    // The source responds to the coordinator, but not to the attempt.
  };
  AttemptId attempt;
  std::vector<MapOutput> outputs;
  Reason reason;
  std::string cause;
};

// Time has passed. Expected several times a second.
struct Tick {};

using Event =
    std::variant<JobSubmitted, JobAborted, WorkerJoined, WorkerHeartbeat, WorkerDisconnected,
                 AttemptFetched, AttemptSucceeded, AttemptFailed, FetchFailed, Tick>;

// ---- Actions, to be executed in order. ----

struct AttemptInfo {
  AttemptId id;
  JobId job;
  TaskId task;
  WorkerId worker;
};

// Every task that leads to this one by a non-shuffle edge is committed. If a shuffle leads to the
// task, the attempt starts by fetching, which needs no slot. Any other attempt starts in a slot.
struct StartAttempt {
  AttemptInfo attempt;
};

struct GrantSlot {
  AttemptInfo attempt;
};

// The attempt continues in its worker's new session.
struct AttemptAdopted {
  AttemptInfo attempt;
  bool has_slot;
};

// If the attempt still runs, it must be stopped.
struct AttemptEnded {
  enum class Outcome {
    kCommitted,  // Replaces the task's earlier commit, if it was re-executed to recreate its runs.
    kFailed,     // Counts against the task's max_attempts.
    kLost,       // Ended by a fault outside the attempt.
    kUnneeded,   // Another attempt was committed, or the output is not needed.
  };
  AttemptInfo attempt;
  Outcome outcome;
  std::string cause;
};

// The commits of this stage are invalid. Later stages are reopened first, and the commit that
// caused the reopening comes last, so a journal truncated at any point has no commit without those
// that it depends on.
struct StageReopened {
  JobId job;
  StageId stage;
};

// The runs of this committed attempt are lost. Its task is re-executed if they are needed.
struct RunsLost {
  AttemptInfo committed_attempt;
};

// These runs can no longer be needed, although the job continues. The worker is connected, and may
// already have received this action.
struct RunsReleased {
  JobId job;
  WorkerId worker;
  std::vector<AttemptId> outputs;
};

// This stage's checkpoint can no longer be needed, although the job continues. The action may be
// repeated after a restart.
struct CheckpointReleased {
  JobId job;
  StageId stage;
};

// After JobCompleted or JobFailed, the scheduler has removed the job.
struct JobCompleted {
  JobId job;
};

struct JobFailed {
  AttemptInfo attempt;  // The attempt that caused the job to fail.
  std::string cause;
  int attempt_count;  // 0 if the cause is the input.
};

struct WorkerRemoved {
  WorkerId worker;
  bool drained;  // If false, the worker is presumed dead.
};

using Action =
    std::variant<StartAttempt, GrantSlot, AttemptAdopted, AttemptEnded, StageReopened, RunsLost,
                 RunsReleased, CheckpointReleased, JobCompleted, JobFailed, WorkerRemoved>;

}  // namespace faro::coordinator
