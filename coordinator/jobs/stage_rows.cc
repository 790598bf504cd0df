#include "coordinator/jobs/stage_rows.h"

#include <algorithm>
#include <map>

#include "common/status/status_format.h"

namespace faro::coordinator {
namespace {

void AddRound(const pb::StageStatus& round, pb::StageStatus& row) {
  if (row.tasks().done() == row.tasks().total()) row.set_round(round.round());
  AddTaskCounts(round.tasks(), *row.mutable_tasks());
  row.set_bytes_done(row.bytes_done() + round.bytes_done());
  row.set_bytes_total(row.bytes_total() + round.bytes_total());
  row.set_attempts(row.attempts() + round.attempts());
  row.set_failed_attempts(row.failed_attempts() + round.failed_attempts());
  row.set_lost_attempts(row.lost_attempts() + round.lost_attempts());
  if (row.started_unix_ms() == 0) row.set_started_unix_ms(round.started_unix_ms());
  row.set_ended_unix_ms(std::max(row.ended_unix_ms(), round.ended_unix_ms()));
}

}  // namespace

StageRows::StageRows(const StageGraph& graph) {
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> row_by_step;
  for (const Stage& stage : graph.stages) {
    rows_.push_back(row_by_step.try_emplace({stage.declared_index, stage.step}, row_by_step.size())
                        .first->second);
  }
}

void StageRows::Add(StageId stage, const pb::StageStatus& stage_status, pb::JobStatus& job) const {
  const auto row = static_cast<int>(rows_[stage]);
  if (row == job.stages_size()) {
    *job.add_stages() = stage_status;
  } else if (stage_status.tasks().total() == 0) {
    return;  // The loop ended before this round.
  } else {
    AddRound(stage_status, *job.mutable_stages(row));
  }
  if (stage_status.round() == 0) return;
  pb::StageStatus& entry = *job.mutable_stages(row);
  entry.set_rounds(stage_status.round());
  entry.set_ms_in_rounds(entry.ms_in_rounds() + ComputeStageDurationMs(stage_status, job));
}

void AddTaskCounts(const pb::TaskCount& addend, pb::TaskCount& sum) {
  sum.set_done(sum.done() + addend.done());
  sum.set_total(sum.total() + addend.total());
}

}  // namespace faro::coordinator
