// Runs the tasks of a multi-step job.

#include <set>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "sdk/runtime/checkpoint.h"
#include "sdk/runtime/group_join.h"
#include "sdk/runtime/sorting_emitter.h"

namespace faro::internal {
namespace {

std::string FormatStepName(const TaskContext& context, const Step& step) {
  const uint32_t round = context.task.round();
  return fmt::format("the step {}{}", QuoteText(step.name),
                     round > 0 ? fmt::format(" in round {}", round) : "");
}

std::vector<Run> GetSourceRuns(TaskContext& context, int source_index) {
  const pb::StepSource& source = context.task.sources(source_index);
  if (!source.checkpoints().empty())
    return ReadCheckpoints(context, source, fmt::format("source-{}", source_index));
  std::vector<Run> runs;
  for (const pb::Run& run : context.task.runs()) {
    const bool is_from_source = run.producer() >= source.first_producer() &&
                                run.producer() < source.first_producer() + source.producers();
    if (is_from_source) runs.push_back(context.ResolveRunPath(run));
  }
  return runs;
}

// Reads the sources to their ends, so that every record is verified and counted.
void CountSources(TaskContext& context, const Step& step, GroupJoin& join) {
  std::set<uint32_t> counted;
  for (int source_index = 0; source_index < context.task.sources_size(); ++source_index) {
    GroupReader& groups = join.reader(source_index);
    groups.Drain();
    if (!counted.insert(context.task.sources(source_index).stage()).second) continue;
    context.result.set_shuffled_records(context.result.shuffled_records() + groups.records());
    if (step.kind != Step::Kind::kWrite) continue;
    context.IncrementCounter("reduce_input_records", groups.records());
    context.IncrementCounter("reduce_input_groups", groups.groups());
    const pb::Group largest = groups.largest_group();
    context.ReportGroup(largest.name(), largest.records());
  }
  context.IncrementCounter("reduce_merge_passes", join.merge_passes());
}

// Opens the step's sources with a budget of `memory` bytes, and returns the bytes that they use.
uint64_t OpenSources(TaskContext& context, const Step& step, uint64_t memory, GroupJoin& join) {
  std::vector<std::vector<Run>> sources;
  uint64_t required_memory = 0;
  for (int source_index = 0; source_index < context.task.sources_size(); ++source_index) {
    for (const Run& run : sources.emplace_back(GetSourceRuns(context, source_index)))
      required_memory += engine::ComputeReadMemory(run);
  }
  for (size_t source_index = 0; source_index < sources.size(); ++source_index) {
    const RawShuffle& shuffle = context.job.steps.at(step.sources.at(source_index)).shuffle;
    engine::Config config = context.MakeEngineConfig(shuffle);
    config.memory.merge_buffers = required_memory <= memory ? memory : memory / sources.size();
    join.AddSource(shuffle, std::move(config), std::move(sources[source_index]));
  }
  return std::min(required_memory, memory);
}

// Calls `read`, which iterates over the groups of `join`, and then counts the sources' records.
void ReadSources(TaskContext& context, const Step& step, GroupJoin& join,
                 const std::function<void()>& read) {
  try {
    read();
  } catch (const std::exception& error) {
    context.latch.Rethrow();
    RethrowWithContext(error, [&] {
      return fmt::format("{} failed: {}{}", FormatStepName(context, step), error.what(),
                         join.current() != nullptr ? join.current()->FormatErrorSuffix() : "");
    });
  }
  context.latch.Rethrow();
  CountSources(context, step, join);
}

void RunReduceStep(TaskContext& context, const Step& step) {
  // This task merges and sorts at the same time. Merging may use up to half the memory, but seldom
  // does.
  engine::Config sort_config = context.MakeEngineConfig(step.shuffle);
  GroupJoin join(context);
  sort_config.memory.sort_buffer -=
      OpenSources(context, step, sort_config.memory.sort_buffer / 2, join);
  const size_t table_memory = ReserveCombineMemory(step.shuffle, sort_config);
  const auto format_error = [&](std::string_view cause) {
    return fmt::format("{}: {}", FormatStepName(context, step), cause);
  };
  SortingEmitter emitter(context, sort_config, nullptr, context.task.map_output_file(),
                         format_error);
  if (step.shuffle.combine_values)
    emitter.EnableCombineTable(table_memory, step.shuffle.combine_values);
  ReadSources(context, step, join, [&] { step.reduce(join, emitter); });
  join.Close();  // The sort's final merge needs all the memory.
  const SortingEmitter::Summary summary = emitter.Finish();
  context.result.set_reshuffled_records(summary.records);
  context.IncrementCounter("map_output_bytes", summary.bytes);
}

void RunWriteStep(TaskContext& context, const Step& step) {
  GroupJoin join(context);
  OpenSources(context, step, context.MakeEngineConfig({}).memory.merge_buffers, join);
  ReadSources(context, step, join, [&] { step.write(join, context.part()); });
}

void LoadTotals(TaskContext& context) {
  for (auto& [name, total] : context.job.totals) total = {};
  for (const pb::Total& total : context.task.step_totals())
    context.job.totals.at(total.name()).upstream_sum = total.parts(0);
}

// Adds the totals to the task's result. Later steps depend on them as on the runs, so the digest
// covers both.
void ReportTotals(TaskContext& context) {
  for (const auto& [name, state] : context.job.totals) {
    if (state.added.parts().empty()) continue;
    pb::Total& total = *context.result.add_totals();
    total.set_name(name);
    total.mutable_parts()->Assign(state.added.parts().begin(), state.added.parts().end());
    context.result.set_digest(HashBytes(total.SerializeAsString(), context.result.digest()));
  }
}

// Evaluates `loop.until`. Runs after the last round only if the loop requires the condition to be
// true by then.
void EvaluateCondition(TaskContext& context, const Step& loop) {
  context.result.set_ends_loop(loop.until());
  if (context.result.ends_loop() || context.task.round() < loop.rounds) return;
  throw BadInput(fmt::format(
      "the loop of the step {} did not converge: its until condition is still false after {}; "
      "allow more rounds, or to accept that result, omit the condition or set "
      "faro::Loop::accept_round_limit",
      QuoteText(context.job.steps.at(loop.last_step).name), FormatQuantity(loop.rounds, "round")));
}

}  // namespace

void RunStepTask(TaskContext& context) {
  const Step& step = context.job.steps.at(context.task.step());
  LoadTotals(context);
  switch (step.kind) {
    case Step::Kind::kMap:
      RunMapTask(context, step.shuffle);
      break;
    case Step::Kind::kReduce:
      RunReduceStep(context, step);
      break;
    case Step::Kind::kWrite:
      RunWriteStep(context, step);
      break;
    case Step::Kind::kLoop:
      EvaluateCondition(context, step);
      return;
  }
  ReportTotals(context);
  if (context.task.writes_checkpoint()) WriteCheckpoint(context);
}

}  // namespace faro::internal
