#pragma once

#include <map>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include "common/base/float_sum.h"
#include "common/plan/stage_graph.h"
#include "proto/journal.pb.h"

namespace faro {

// The limits on one job's counters. Every job status includes all of its counters.
inline constexpr size_t kMaxCounters = 10'000;
inline constexpr size_t kMaxCounterNameBytes = 1 << 20;

// The results that the committed attempts of a job's tasks have reported, and their aggregates.
class Results {
 public:
  // Replaces any earlier record of the same task.
  void Add(pb::TaskRecord task_record);
  // Removes the task records of `stage`, and returns the ids of their committed attempts.
  std::vector<uint64_t> RemoveStage(StageId stage);
  bool HasCapacityForCounters(const pb::TaskResult& result) const;

  // The record of each committed task, ordered by TaskId.
  const std::map<TaskId, pb::TaskRecord>& task_records() const { return task_records_; }
  auto GetTaskRecords(StageId stage) const {
    return std::ranges::subrange(task_records_.lower_bound({stage, 0}),
                                 task_records_.lower_bound({stage + 1, 0}));
  }

  struct Totals {
    uint32_t task_count = 0;
    uint64_t bytes_read = 0;
    uint64_t run_bytes_written = 0;
  };
  Totals GetStageTotals(StageId stage) const;
  const std::map<std::string, int64_t>& counters() const { return counters_; }
  void ListCounters(google::protobuf::RepeatedPtrField<pb::Counter>& list) const;
  // Returns the sum that the tasks of `stages` have added to each of the job's totals.
  std::map<std::string, FloatSum> SumTotals(const std::vector<StageId>& stages) const;
  // Returns SumTotals over the latest finished round of each step.
  std::map<std::string, FloatSum> ComputeLatestTotals(const StageGraph& graph) const;
  // The `loop_ends` argument of LowerPlan.
  const std::set<StageId>& loop_ends() const { return loop_ends_; }
  // Returns the distinct notes of the committed attempts for the user, limited in count and length.
  std::vector<std::string> CollectNotes() const;

  // Returns the task records that have files to publish. Throws if the number of records written to
  // a shuffle differs from the number read from it.
  std::vector<pb::TaskRecord> Reconcile(const StageGraph& graph) const;

 private:
  void UpdateAggregates(const pb::TaskRecord& task_record, int sign);

  std::map<TaskId, pb::TaskRecord> task_records_;
  std::map<StageId, Totals> totals_;
  std::map<std::string, int64_t> counters_;
  size_t counter_name_bytes_ = 0;
  std::set<StageId> loop_ends_;
};

// Returns the number of records that a task of `stage` wrote to its runs.
uint64_t GetEmittedRecordCount(const Stage& stage, const pb::TaskRecord& task_record);

}  // namespace faro
