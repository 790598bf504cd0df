#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "common/output/committer.h"
#include "common/output/part_joiner.h"
#include "common/plan/results.h"
#include "coordinator/core/events.h"
#include "coordinator/jobs/stage_rows.h"
#include "coordinator/jobs/timeline.h"
#include "proto/cluster.pb.h"

namespace faro::coordinator {

// The coordinator's state for an unfinished job, beyond the scheduler's. Any thread may read the
// const members. The others change only under the dispatcher's lock, and not after the job has left
// the dispatcher.
class JobRecord {
 public:
  // `status`, `task_records` and `attempts` are the job's state in the journal.
  JobRecord(pb::JobPlan planned, pb::JobStatus status,
            const std::vector<pb::TaskRecord>& task_records = {},
            const std::vector<pb::AttemptStatus>& attempts = {});

  const JobId& id() const { return plan.spec().id(); }

  // Returns the event that starts the job, or resumes it with its commits and live attempts.
  JobSubmitted BuildSubmittedEvent() const;
  // Also adds `attempt` to the timeline.
  pb::Assignment CreateAssignment(const AttemptInfo& attempt, const std::string& host);
  std::string FormatTask(TaskId task) const;

  const StageGraph& graph() const { return *graph_; }
  // Returns the job's graph after `task` is committed with `result`, or null if the graph is
  // unchanged.
  std::shared_ptr<const StageGraph> ComputeGraphAfterCommit(TaskId task,
                                                            const pb::TaskResult& result) const;
  // Adds `task_record` to `results`, and applies the graph from ComputeGraphAfterCommit.
  void AddTaskRecord(pb::TaskRecord task_record);
  // Removes the task records of `stage` from `results`, and returns their attempts.
  std::vector<AttemptId> ReopenStage(StageId stage);

  // `count_committed` counts a stage's finished tasks; by default, those that have a result.
  pb::JobStatus GetStatus(const std::function<uint32_t(StageId)>& count_committed = {}) const;
  pb::JobDetail GetDetail() const;

  const pb::JobPlan plan;
  const Committer& committer;

  Results results;
  Timeline timeline;
  // Joins the parts of a private cluster's single-file result. Null until a reducer is committed.
  std::shared_ptr<PartJoiner> joiner;

  // Only the JournalWriter's thread accesses this state.
  struct JournalState {
    std::string failure;  // The error of a failed journal write, after which none is made.
    bool cancelled = false;
  };
  JournalState journal_state;

 private:
  pb::StageStatus GetStageStatus(StageId stage) const;
  void AddPartitionBytes(const pb::TaskRecord& task_record);
  void AddPartitionStatistics(pb::JobDetail& detail) const;
  void AddTotals(pb::JobStatus& status) const;

  std::shared_ptr<const StageGraph> graph_;
  // The loop ends from which `graph_` was built. A reopened stage's entry stays until its loop
  // condition is evaluated again.
  std::set<StageId> loop_ends_;
  StageRows rows_;
  pb::JobStatus initial_status_;
  // The bytes that the committed producers send to each reducer. It is nullopt once commits have
  // been revoked or loaded from the journal, since per-producer sizes are not retained.
  std::optional<std::vector<uint64_t>> partition_bytes_;
};

// Returns the status of a job that has just been planned.
pb::JobStatus BuildInitialStatus(const pb::JobPlan& plan);

}  // namespace faro::coordinator
