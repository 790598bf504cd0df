#include "common/plan/results.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/base/text.h"

namespace faro {
namespace {

constexpr size_t kMaxNotes = 100;
constexpr size_t kMaxNoteBytes = 4096;

}  // namespace

void Results::Add(pb::TaskRecord task_record) {
  // Clear() would retain the allocation, which has an entry for each pair of producer and consumer.
  google::protobuf::RepeatedField<uint64_t>().Swap(
      task_record.mutable_result()->mutable_partition_bytes());
  const auto [entry, is_first] =
      task_records_.try_emplace({task_record.stage(), task_record.index()});
  if (!is_first) UpdateAggregates(entry->second, -1);
  entry->second = std::move(task_record);
  UpdateAggregates(entry->second, 1);
}

std::vector<uint64_t> Results::RemoveStage(StageId stage) {
  std::vector<uint64_t> attempts;
  const auto removed_records = GetTaskRecords(stage);
  for (const auto& [task, task_record] : removed_records) {
    UpdateAggregates(task_record, -1);
    attempts.push_back(task_record.attempt());
  }
  task_records_.erase(removed_records.begin(), removed_records.end());
  return attempts;
}

bool Results::HasCapacityForCounters(const pb::TaskResult& result) const {
  size_t count = counters_.size();
  size_t name_bytes = counter_name_bytes_;
  for (const pb::Counter& counter : result.counters()) {
    if (counters_.contains(counter.name())) continue;
    ++count;
    name_bytes += counter.name().size();
  }
  return count == counters_.size() || (count <= kMaxCounters && name_bytes <= kMaxCounterNameBytes);
}

Results::Totals Results::GetStageTotals(StageId stage) const {
  const auto found = totals_.find(stage);
  return found == totals_.end() ? Totals() : found->second;
}

void Results::ListCounters(google::protobuf::RepeatedPtrField<pb::Counter>& list) const {
  list.Clear();
  for (const auto& [name, value] : counters_) {
    pb::Counter& counter = *list.Add();
    counter.set_name(name);
    counter.set_value(value);
  }
}

std::map<std::string, FloatSum> Results::SumTotals(const std::vector<StageId>& stages) const {
  std::map<std::string, FloatSum> sums;
  for (const StageId stage : stages) {
    for (const auto& [task, task_record] : GetTaskRecords(stage)) {
      for (const pb::Total& total : task_record.result().totals()) {
        FloatSum& sum = sums[total.name()];
        for (const double part : total.parts()) sum.Add(part);
      }
    }
  }
  return sums;
}

std::map<std::string, FloatSum> Results::ComputeLatestTotals(const StageGraph& graph) const {
  std::set<uint32_t> steps_seen;
  std::vector<StageId> latest;
  for (StageId id = graph.stages.size(); id-- > 0;) {
    const Stage& stage = graph.stages[id];
    const bool is_finished =
        stage.task_count > 0 && GetStageTotals(id).task_count == stage.task_count;
    if (is_finished && steps_seen.insert(stage.step).second) latest.push_back(id);
  }
  return SumTotals(latest);
}

std::vector<std::string> Results::CollectNotes() const {
  std::vector<std::string> notes;
  for (const auto& [task, task_record] : task_records_) {
    for (const std::string& full_note : task_record.result().notes()) {
      const std::string note = TruncateText(full_note, kMaxNoteBytes);
      if (notes.size() < kMaxNotes && !std::ranges::contains(notes, note)) notes.push_back(note);
    }
  }
  return notes;
}

std::vector<pb::TaskRecord> Results::Reconcile(const StageGraph& graph) const {
  for (StageId consumer = 0; consumer < graph.stages.size(); ++consumer) {
    const std::vector<StageId> producers = graph.GetRecordProducers(consumer);
    if (producers.empty()) continue;
    uint64_t written = 0;
    for (const StageId producer : producers) {
      for (const auto& [task, task_record] : GetTaskRecords(producer))
        written += GetEmittedRecordCount(graph.stages[producer], task_record);
    }
    uint64_t read = 0;
    for (const auto& [task, task_record] : GetTaskRecords(consumer))
      read += task_record.result().shuffled_records();
    if (written != read) {
      throw Error(ErrorKind::kInternal,
                  "the shuffle into the {} stage was given {} but delivered {}",
                  graph.stages[consumer].name, FormatQuantity(written, "record"), read);
    }
  }
  std::vector<pb::TaskRecord> records_with_files;
  for (const auto& [task, task_record] : task_records_) {
    if (!task_record.result().files().empty()) records_with_files.push_back(task_record);
  }
  return records_with_files;
}

// The sums are unsigned, so that a job's own counter wraps instead of overflowing.
void Results::UpdateAggregates(const pb::TaskRecord& task_record, int sign) {
  if (task_record.result().ends_loop() && sign > 0) loop_ends_.insert(task_record.stage());
  if (task_record.result().ends_loop() && sign < 0) loop_ends_.erase(task_record.stage());
  Totals& totals = totals_[task_record.stage()];
  totals.task_count += sign;
  totals.bytes_read += task_record.result().input_bytes() * sign;
  for (const pb::Counter& counter : task_record.result().counters()) {
    const uint64_t change = static_cast<uint64_t>(counter.value()) * sign;
    const auto [sum, is_new] = counters_.try_emplace(counter.name());
    if (is_new) counter_name_bytes_ += counter.name().size();
    sum->second = static_cast<int64_t>(sum->second + change);
    if (counter.name() == "map_output_bytes") totals.run_bytes_written += change;
  }
}

uint64_t GetEmittedRecordCount(const Stage& stage, const pb::TaskRecord& task_record) {
  return stage.reads_splits ? task_record.result().shuffled_records()
                            : task_record.result().reshuffled_records();
}

}  // namespace faro
