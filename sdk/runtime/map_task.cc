#include "common/base/directory.h"
#include "engine/merge_passes.h"
#include "sdk/runtime/group_reader.h"
#include "sdk/runtime/sorting_emitter.h"
#include "sdk/runtime/split_reader.h"

namespace faro::internal {
namespace {

using Summary = SortingEmitter::Summary;

struct MapOnlyEmitter final : RawEmitter {
  MapOnlyEmitter() : RawEmitter(0, nullptr) {}
  void Emit(int /*partition*/, std::string_view /*key*/, std::string_view /*value*/) override {
    throw BadInput("the job emitted a record, but has no Reduce function");
  }
};

// Runs the combiner over the runs in `sorted_path`. Its output is sorted again, since the keys may
// differ.
Summary RunCombiner(TaskContext& context, engine::Config config, const fs::path& sorted_path,
                    const SortingEmitter::ErrorFormatter& format_error) {
  const RawShuffle& shuffle = context.job.shuffle;
  config.memory.sort_buffer /= 2;
  config.memory.merge_buffers /= 2;
  SortingEmitter emitter(context, config, nullptr, context.task.map_output_file(), format_error);
  const File index = File::Open(sorted_path);
  for (int partition = 0; partition < emitter.partitions(); ++partition) {
    std::vector<Run> runs;
    for (const RunExtent& run : ReadMapOutputIndex(index, partition))
      runs.push_back({sorted_path, run});
    if (runs.empty()) continue;
    const engine::MergePasses passes(std::move(runs), config, sorted_path.native() + "-pass-");
    GroupReader groups(shuffle, context, passes.runs());
    shuffle.combine(groups, emitter, partition);
  }
  return emitter.Finish();
}

}  // namespace

void RunMapTask(TaskContext& context, const RawShuffle& shuffle) {
  const auto& boundaries = context.task.plan().boundaries();
  const Ranges ranges({boundaries.begin(), boundaries.end()});
  const ScopedPath uncombined(fs::path(context.task.scratch_directory()) / "uncombined");
  SplitReader split(context, context.task.file_ranges());
  const auto format_error = [&](std::string_view cause) {
    return split.FormatInputError(cause, false);
  };

  engine::Config config = context.MakeEngineConfig(shuffle);
  const size_t table_memory = ReserveCombineMemory(shuffle, config);
  SortingEmitter emitter(
      context, config, shuffle.ranges == RawShuffle::Ranges::kNone ? nullptr : &ranges,
      shuffle.combine ? uncombined.path().native() : context.task.map_output_file(), format_error);
  if (shuffle.combine_values) emitter.EnableCombineTable(table_memory, shuffle.combine_values);
  split.Map(emitter);
  Summary summary = emitter.Finish();
  if (shuffle.combine) summary = RunCombiner(context, config, uncombined.path(), format_error);

  context.result.set_shuffled_records(summary.records);
  context.IncrementCounter("map_input_records", split.lines_read());
  context.IncrementCounter("map_output_records", emitter.emitted());
  if (shuffle.combine || shuffle.combine_values) {
    context.IncrementCounter("combine_input_records", emitter.emitted());
    context.IncrementCounter("combine_output_records", summary.records);
  }
  context.IncrementCounter("map_output_bytes", summary.bytes);
}

void RunMapOnlyTask(TaskContext& context) {
  if (context.job.options.form != JobOptions::Form::kNothing) context.part();
  SplitReader split(context, context.task.file_ranges());
  MapOnlyEmitter emitter;
  split.Map(emitter);
  context.IncrementCounter("map_input_records", split.lines_read());
}

}  // namespace faro::internal
