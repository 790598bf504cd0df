#include "sdk/standalone/in_process.h"

#include <algorithm>

#include "common/base/bytes.h"
#include "common/base/directory.h"
#include "common/base/ids.h"
#include "common/base/machine.h"
#include "common/ipc/proto_conversions.h"
#include "common/plan/hadoop_rules.h"
#include "common/plan/lower.h"
#include "common/plan/planner.h"
#include "common/plan/task_builder.h"
#include "engine/map_output_file.h"
#include "sdk/runtime/task_context.h"

namespace faro::internal {
namespace {

pb::JobSpec MakeStandaloneSpec(pb::JobSpec spec) {
  const pb::JobDescription& job = spec.description();
  // Hadoop's tasks need a worker's working directories, and output to stdout is never published.
  if (UsesHadoopRules(job) || (!job.side_output().empty() && spec.output() == "-")) {
    throw Error(ErrorKind::kUsage, "this job needs a coordinator; start it with faro run");
  }
  spec.set_id("job-" + GenerateRandomHex(12));
  spec.set_working_directory(fs::current_path());
  spec.set_memory(256 * kMiB);
  spec.set_split_size(UINT64_MAX);
  if (spec.reducers() == 0) spec.set_reducers(std::max(1U, job.default_reducers()));
  // Disables checkpoints: in one process, runs are lost only if the whole job is.
  for (pb::Step& step : *spec.mutable_description()->mutable_steps()) step.set_checkpoint_every(0);
  return spec;
}

}  // namespace

InProcessRun::InProcessRun(JobDefinition& job, pb::JobSpec spec, FileSystem& files,
                           std::function<void(const StepResult&)> on_step)
    : job_(job),
      files_(files),
      on_step_(std::move(on_step)),
      scratch_(GetDefaultScratchDirectory(), "faro-job-"),
      plan_(PlanJob(MakeStandaloneSpec(std::move(spec)), {.capacity = {.slots = 1},
                                                          .files = files,
                                                          .committer = committer_,
                                                          .spool = scratch_.path()})),
      graph_(LowerPlan(plan_)) {}

const Results& InProcessRun::RunTasks() {
  for (StageId stage = 0; stage < graph_.stages.size(); ++stage) {
    for (uint32_t index = 0; index < graph_.stages[stage].task_count; ++index)
      RunTask({stage, index});
    if (results_.loop_ends().contains(stage)) graph_ = LowerPlan(plan_, results_.loop_ends());
    ReportStep(stage);
    RemoveConsumedRuns(stage);
  }
  return results_;
}

std::map<std::string, double> InProcessRun::ComputeTotals() const {
  std::map<std::string, double> totals;
  for (const auto& [name, sum] : results_.ComputeLatestTotals(graph_)) totals[name] = sum.value();
  return totals;
}

void InProcessRun::ReportStep(StageId id) const {
  const Stage& stage = graph_.stages[id];
  const pb::Stage& declared_stage =
      plan_.spec().description().stages(static_cast<int>(stage.declared_index));
  if (declared_stage.kind() != pb::Stage::STEPS || stage.task_count == 0 || stage.decides_loop)
    return;
  StepResult step{.name = stage.name, .round = stage.round};
  for (const auto& [task, task_record] : results_.GetTaskRecords(id))
    step.records += GetEmittedRecordCount(stage, task_record);
  if (stage.role == Stage::Role::kReduce) step.records = results_.counters().at("output_records");
  on_step_(step);
}

void InProcessRun::RemoveConsumedRuns(StageId last_done) const {
  const auto is_done = [&](EdgeId edge) { return graph_.edges[edge].to <= last_done; };
  for (const EdgeId edge : graph_.stages[last_done].in_edges) {
    const StageId producer = graph_.edges[edge].from;
    if (!std::ranges::all_of(graph_.stages[producer].out_edges, is_done)) continue;
    for (uint32_t index = 0; index < graph_.stages[producer].task_count; ++index)
      RemoveTree(GetMapOutputPath({producer, index}));
  }
}

const Results& InProcessRun::RunAndPublish() {
  // If this process is killed, no coordinator removes the directory, but the next standalone run
  // does.
  const ScratchDirectory staging(fs::path(plan_.staging()).parent_path(), ".faro-alone-");
  plan_.set_staging(staging.path() / "staging");
  committer_.Prepare(plan_, {});
  const Committer::CommittedTasks committed_attempts = RunTasks().Reconcile(graph_);
  try {
    committer_.Publish(plan_, committed_attempts);
  } catch (...) {
    // A standalone run never overwrites, so the staging directory contains no previous output.
    committer_.CleanUpJob(plan_, {}, {});
    throw;
  }
  committer_.CleanUpJob(plan_, {}, {});
  return results_;
}

void InProcessRun::RunTask(TaskId id) {
  const uint64_t attempt = results_.task_records().size() + 1;
  pb::Task task = BuildTask(plan_, graph_, id, results_);
  task.set_scratch_directory(scratch_.path());
  task.set_map_output_file(GetMapOutputPath(id));
  task.set_output_directory(committer_.GetAttemptDirectory(plan_, attempt));
  AddRuns(id, task);

  for (auto& [name, value] : job_.counters) value = 0;
  pb::TaskRecord task_record;
  task_record.set_stage(id.stage);
  task_record.set_index(id.index);
  task_record.set_attempt(attempt);
  *task_record.mutable_result() = TaskContext(job_, task, files_).Run();
  results_.Add(std::move(task_record));
}

void InProcessRun::AddRuns(TaskId id, pb::Task& task) const {
  uint32_t producers = 0;
  for (const StageId producer : graph_.GetProducers(id.stage, Edge::Kind::kShuffle)) {
    for (uint32_t index = 0; index < graph_.stages[producer].task_count; ++index) {
      const fs::path path = GetMapOutputPath({producer, index});
      for (const RunExtent& run : ReadMapOutputIndex(File::Open(path), id.index)) {
        pb::Run& entry = *task.add_runs() = ToProto(Run{path, run});
        entry.set_producer(producers);
      }
      ++producers;
    }
  }
}

fs::path InProcessRun::GetMapOutputPath(TaskId producer) const {
  return scratch_.path() / fmt::format("runs-{}-{}", producer.stage, producer.index);
}

}  // namespace faro::internal
