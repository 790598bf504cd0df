#include "common/plan/task_builder.h"

#include <fmt/core.h>

#include "common/base/text.h"
#include "common/plan/step_task.h"

namespace faro {
namespace {

void AddJobFields(const pb::JobPlan& plan, pb::Task& task) {
  const pb::JobSpec& spec = plan.spec();
  task.set_job(spec.id());
  task.set_maps(plan.splits_size());
  task.set_partitions(spec.reducers());
  task.set_input_bytes(plan.input_bytes());
  task.set_memory(spec.memory());
  task.set_max_record(spec.max_record());
  task.set_timeout_ms(spec.task_timeout_ms());
  task.set_compress_runs(spec.compress_runs());
  task.set_samples_only_start(plan.samples_only_start());
  task.set_job_output(plan.output());
  task.set_submitted_in(spec.working_directory());
}

void AddSplit(const pb::JobPlan& plan, const pb::Split& split, pb::Task& task) {
  task.set_number(split.number());
  for (const pb::Split::Range& range : split.ranges()) {
    pb::FileRange& file_range = *task.add_file_ranges();
    *file_range.mutable_file() = plan.files(static_cast<int>(range.file()));
    file_range.set_offset(range.offset());
    file_range.set_length(range.length());
  }
}

// `plan_result` covers all splits. `task` gets only the range metadata of its own `split`.
void AddPlanResultForSplit(const pb::TaskResult& plan_result, const pb::Split& split,
                           pb::Task& task) {
  *task.mutable_plan()->mutable_boundaries() = plan_result.plan().boundaries();
  auto range_index = static_cast<int>(split.first_range());
  for (pb::FileRange& file_range : *task.mutable_file_ranges()) {
    if (range_index < plan_result.range_metadata_list_size())
      file_range.set_range_metadata(plan_result.range_metadata_list(range_index++));
  }
}

void AddGatheredResults(const StageGraph& graph, StageId stage, const Results& results,
                        pb::Task& task) {
  const std::vector<StageId> producers = graph.GetProducers(stage, Edge::Kind::kGather);
  if (!producers.empty()) results.ListCounters(*task.mutable_totals());
  for (const StageId producer : producers) {
    for (const auto& [id, task_record] : results.GetTaskRecords(producer)) {
      if (graph.stages[producer].reads_splits) {
        pb::TaskResult& earlier = *task.add_split_results();
        *earlier.mutable_range_metadata_list() = task_record.result().range_metadata_list();
        *earlier.mutable_samples() = task_record.result().samples();
      } else if (task_record.result().range_metadata_list_size() > 0) {
        *task.add_reduce_results()->mutable_range_metadata_list() =
            task_record.result().range_metadata_list();
      }
    }
  }
}

uint32_t CountEarlierShuffleConsumers(const StageGraph& graph, StageId stage) {
  uint32_t count = 0;
  for (StageId earlier = 0; earlier < stage; ++earlier) {
    if (graph.HasShuffleInput(earlier)) ++count;
  }
  return count;
}

const pb::Split& GetTaskSplit(const pb::JobPlan& plan, const Stage& stage, uint32_t task) {
  return plan.splits(static_cast<int>(stage.splits[task]));
}

}  // namespace

pb::Task BuildTask(const pb::JobPlan& plan, const StageGraph& graph, TaskId id,
                   const Results& results) {
  const Stage& stage = graph.stages[id.stage];
  pb::Task task;
  task.set_kind(plan.spec().description().stages(static_cast<int>(stage.declared_index)).kind());
  task.set_stage(id.stage);
  task.set_index(id.index);
  task.set_number(id.index);
  AddJobFields(plan, task);
  task.set_input_files(graph.input_name_count);

  const pb::Split* const split =
      stage.reads_splits ? &GetTaskSplit(plan, stage, id.index) : nullptr;
  if (split != nullptr) AddSplit(plan, *split, task);
  for (const StageId planner : graph.GetProducers(id.stage, Edge::Kind::kBroadcast)) {
    const pb::TaskResult& plan_result = results.task_records().at({planner, 0}).result();
    task.mutable_plan()->set_text(plan_result.plan().text());
    if (split != nullptr) AddPlanResultForSplit(plan_result, *split, task);
  }
  if (task.kind() == pb::Stage::STEPS) {
    AddStepToTask(plan, graph, id.stage, results, task);
  } else {
    task.set_step(CountEarlierShuffleConsumers(graph, id.stage));
    AddGatheredResults(graph, id.stage, results, task);
  }
  return task;
}

std::string DescribeTask(const pb::JobPlan& plan, const StageGraph& graph, TaskId id) {
  const Stage& stage = graph.stages[id.stage];
  if (stage.round > 0) return fmt::format("{} {} of round {}", stage.name, id.index, stage.round);
  if (!stage.reads_splits) return fmt::format("{} {}", stage.name, id.index);
  const auto& ranges = GetTaskSplit(plan, stage, id.index).ranges();
  return fmt::format(
      "{} {} ({} from byte {}{})", stage.name, id.index,
      EscapeToSingleLine(plan.files(static_cast<int>(ranges[0].file())).name()), ranges[0].offset(),
      ranges.size() > 1 ? ", and " + FormatQuantity(ranges.size() - 1, "more file") : "");
}

}  // namespace faro
