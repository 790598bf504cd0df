#pragma once

#include <vector>

#include "common/plan/stage_graph.h"
#include "proto/cluster.pb.h"

namespace faro::coordinator {

// A status lists stages in rows: one for each stage, except that all the rounds of a step share
// one.
class StageRows {
 public:
  explicit StageRows(const StageGraph& graph);

  uint32_t GetRowIndex(StageId stage) const { return rows_[stage]; }
  // Must be called for each stage in order; `stage_status` has that stage's own statistics and
  // round.
  void Add(StageId stage, const pb::StageStatus& stage_status, pb::JobStatus& job) const;

 private:
  std::vector<uint32_t> rows_;
};

void AddTaskCounts(const pb::TaskCount& addend, pb::TaskCount& sum);

}  // namespace faro::coordinator
