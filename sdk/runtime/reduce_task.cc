#include "common/base/error.h"
#include "engine/merge_passes.h"
#include "sdk/runtime/group_reader.h"
#include "sdk/runtime/sorting_emitter.h"
#include "sdk/runtime/task_context.h"

namespace faro::internal {
namespace {

const RawShuffle& GetInputShuffle(const TaskContext& context) {
  const uint32_t step = context.task.step();
  return step == 0 ? context.job.shuffle : context.job.middle_stages.at(step - 1).shuffle;
}

std::vector<Run> GetInputRuns(const TaskContext& context) {
  std::vector<Run> runs;
  for (const pb::Run& run : context.task.runs()) runs.push_back(context.ResolveRunPath(run));
  return runs;
}

// Merges the task's runs, passes their groups to `reduce`, and updates the input counters.
void ReducePartition(TaskContext& context, const engine::Config& config,
                     const std::function<void(RawGroups&)>& reduce) {
  const RawShuffle& shuffle = GetInputShuffle(context);
  const engine::MergePasses passes(GetInputRuns(context), config,
                                   fs::path(context.task.scratch_directory()) / "reduce-pass-");
  GroupReader groups(shuffle, context, passes.runs());
  try {
    reduce(groups);
  } catch (const std::exception& error) {
    context.latch.Rethrow();
    RethrowWithContext(error, [&] {
      return fmt::format("the reducer of partition {} failed: {}{}", context.task.index(),
                         error.what(), groups.FormatErrorSuffix());
    });
  }
  context.latch.Rethrow();
  groups.Drain();

  context.result.set_shuffled_records(groups.records());
  context.IncrementCounter("reduce_merge_passes", passes.passes());
  if (!shuffle.ungrouped) {
    context.IncrementCounter("reduce_input_groups", groups.groups());
    const pb::Group largest = groups.largest_group();
    context.ReportGroup(largest.name(), largest.records());
  }
  context.IncrementCounter("reduce_input_records", groups.records());
}

}  // namespace

void RunReduceTask(TaskContext& context) {
  if (context.job.before_reduce) {
    const pb::Task& task = context.task;
    context.job.before_reduce(
        CollectReports(task.step() == 0 ? task.split_results() : task.reduce_results()));
  }
  ReducePartition(context, context.MakeEngineConfig(GetInputShuffle(context)),
                  [&](RawGroups& groups) { context.job.reduce(groups, context.part()); });
}

void RunReduceAndMapTask(TaskContext& context) {
  const MiddleStage& step = context.job.middle_stages.at(context.task.step());
  // This task merges and sorts at the same time, so each gets half the memory.
  engine::Config merge_config = context.MakeEngineConfig(GetInputShuffle(context));
  engine::Config sort_config = context.MakeEngineConfig(step.shuffle);
  merge_config.memory.merge_buffers /= 2;
  sort_config.memory.sort_buffer /= 2;

  const auto format_error = [&](std::string_view cause) {
    return fmt::format("{} {}: {}", step.name, context.task.index(), cause);
  };
  SortingEmitter emitter(context, sort_config, nullptr, context.task.map_output_file(),
                         format_error);
  ReducePartition(context, merge_config, [&](RawGroups& groups) { step.reduce(groups, emitter); });
  const SortingEmitter::Summary summary = emitter.Finish();
  context.result.set_reshuffled_records(summary.records);
  context.IncrementCounter("map_output_bytes", summary.bytes);
}

}  // namespace faro::internal
