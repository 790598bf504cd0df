// `faro streaming`: runs Hadoop Streaming jobs. docs/streaming.md is its manual.

#include "common/base/error.h"
#include "jobs/streaming/aggregate.h"
#include "jobs/streaming/command.h"
#include "jobs/streaming/input.h"
#include "jobs/streaming/shuffle.h"

namespace faro::streaming {
namespace {

using RecordConsumer = std::function<bool(const RawRecord&)>;

// Counts a reducer's distinct keys, and the records in each group of equal partition fields.
class GroupCounter {
 public:
  explicit GroupCounter(Settings& settings)
      : settings_(settings), keys_(settings.job.Counter("reduce_input_groups")) {}

  void Add(std::string_view key) {
    if (key != key_) {
      keys_.Add();
      key_ = key;
      if (const std::string_view group =
              settings_.partitioner ? settings_.partitioner->GetSelectedSpan(key) : key;
          group != group_) {
        EndGroup();
        group_ = group;
      }
    }
    constexpr uint64_t kRecordsPerReport = 1024;
    if (record_count_++ % kRecordsPerReport == 0)
      settings_.job.task().ReportGroup(group_, record_count_);
  }
  void EndGroup() { settings_.job.task().ReportGroup(group_, std::exchange(record_count_, 0)); }

 private:
  Settings& settings_;
  Counter keys_;
  std::optional<std::string> key_;
  std::string group_;
  uint64_t record_count_ = 0;
};

// The map, combine and reduce functions of a streaming job.
class Tasks {
 public:
  explicit Tasks(Settings& settings)
      : settings_(settings), job_(settings.job), shuffle_(settings) {}

  void Map(FileRanges& file_ranges, RawEmitter& out) {
    file_ranges.Advance();
    task_environment_.emplace(settings_, &file_ranges.current());
    const Counter bytes = job_.Counter("map_output_text_bytes");
    const RecordHandler emit = [&](const RawRecord& record) {
      // Hadoop counts a byte for each of the two lengths.
      bytes.Add(static_cast<int64_t>(record.key.size() + record.value.size() + 2));
      shuffle_.Emit(record, shuffle_.ComputePartition(record.key, out.partitions()), out);
    };
    RunStep(
        settings_.mapper,
        [&](const RecordConsumer& consume) { ReadRecords(settings_, file_ranges, consume); },
        settings_.shuffles ? emit : MakePartWriter(settings_.mapper, job_.task().part()));
    task_environment_->PublishFiles();
  }

  void Combine(RawGroups& records, RawEmitter& out, int partition) {
    records.NextGroup();
    RunStep(
        settings_.combiner,
        [&](const RecordConsumer& consume) {
          for (const RawRecord& record : records) {
            if (!consume(RestoreRecord(record))) return;
          }
        },
        [&](const RawRecord& record) { shuffle_.Emit(record, partition, out); }, true);
  }

  void Reduce(RawGroups& records, Output& out) {
    task_environment_.emplace(settings_, nullptr);
    const auto produce_records = [&](const RecordConsumer& consume) {
      GroupCounter group_counter(settings_);
      for (const RawRecord& shuffled : records) {
        const RawRecord record = RestoreRecord(shuffled);
        group_counter.Add(record.key);
        if (!consume(record)) break;
      }
      group_counter.EndGroup();
    };
    const Step& last_step =
        settings_.reducer.kind == Step::Kind::kIdentity ? settings_.mapper : settings_.reducer;
    // Hadoop discards the output of a reducer that has no input.
    RunStep(settings_.reducer, produce_records,
            records.NextGroup() ? MakePartWriter(last_step, out) : nullptr);
    task_environment_->PublishFiles();
  }

 private:
  // Passes the records from `produce` through `step`, and the step's output to `on_output`.
  void RunStep(const Step& step, const std::function<void(const RecordConsumer&)>& produce,
               const RecordHandler& on_output, bool combining = false) {
    const auto run_stage = [&](auto&& stage) {
      produce([&](const RawRecord& record) { return stage.Write(record); });
      stage.Finish();
    };
    if (step.kind == Step::Kind::kCommand)
      return run_stage(Command(settings_, *task_environment_, step, on_output));
    if (step.kind == Step::Kind::kAggregate) return run_stage(Aggregator(combining, on_output));
    produce([&](const RawRecord& record) {
      on_output(record);
      return true;
    });
  }

  RawRecord RestoreRecord(const RawRecord& shuffled) const {
    RawRecord record = shuffle_.Restore(shuffled);
    // Java prints a null value as "(null)".
    if (!settings_.mapper.protocol.reads_value) record.value = "(null)";
    return record;
  }

  // Returns a handler that writes the output records of `step` to the part `out`.
  RecordHandler MakePartWriter(const Step& step, Output& out) const {
    if (settings_.discards_output) return [](const RawRecord&) {};
    // Hadoop neither quotes nor rejects a separator inside a key or a value, as Row would.
    if (!step.protocol.reads_value)
      return [&out](const RawRecord& record) { out.Write(record.key, "\n"); };
    return [&out, separator = job_.options().separator](const RawRecord& record) {
      out.Write(record.key, separator, record.value, "\n");
    };
  }

  Settings& settings_;
  RawJob& job_;
  Shuffle shuffle_;
  std::optional<TaskEnvironment> task_environment_;
};

}  // namespace
}  // namespace faro::streaming

int main(int argc, char** argv) {
  using namespace faro;
  RawJob job(argc, argv, {.hadoop = HadoopRules()});
  std::optional<streaming::Settings> settings;
  try {
    settings.emplace(job);
  } catch (const Error& error) {
    job.RejectArguments(error.what());
    return job.Run();
  }

  streaming::Tasks tasks(*settings);
  job.shuffle().ungrouped = true;
  job.MapFileRanges("", std::bind_front(&streaming::Tasks::Map, &tasks));
  if (settings->combiner.kind != streaming::Step::Kind::kIdentity) {
    job.shuffle().combine = std::bind_front(&streaming::Tasks::Combine, &tasks);
  }
  if (settings->shuffles) job.ReducePartition(std::bind_front(&streaming::Tasks::Reduce, &tasks));
  return job.Run();
}
