#pragma once

#include "common/base/scratch_directory.h"
#include "common/fs/file_system.h"
#include "common/output/local_committer.h"
#include "common/plan/results.h"
#include "faro/steps.h"
#include "sdk/definition/job_definition.h"

namespace faro::internal {

// Runs all of a job's tasks sequentially on this thread, with the same planner, task builder and
// committer as a cluster. Each method throws the first failure.
class InProcessRun {
 public:
  // Plans the job. `spec` needs only its description, inputs and output, and optionally a reducer
  // count. In a multi-step job, `on_step` is called after each step completes.
  InProcessRun(JobDefinition& job, pb::JobSpec spec, FileSystem& files,
               std::function<void(const StepResult&)> on_step);

  // Runs the tasks, which create their output files through `files`. Does not publish the result.
  const Results& RunTasks();
  const Results& RunAndPublish();

  // Returns the totals by name. Each step contributes its last round.
  std::map<std::string, double> ComputeTotals() const;

 private:
  void ReportStep(StageId id) const;
  void RemoveConsumedRuns(StageId last_done) const;
  void RunTask(TaskId id);
  void AddRuns(TaskId id, pb::Task& task) const;
  fs::path GetMapOutputPath(TaskId producer) const;

  JobDefinition& job_;
  FileSystem& files_;
  const std::function<void(const StepResult&)> on_step_;
  const ScratchDirectory scratch_;
  const LocalCommitter committer_;
  pb::JobPlan plan_;
  StageGraph graph_;
  Results results_;
};

}  // namespace faro::internal
