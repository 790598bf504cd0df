#pragma once

#include "common/plan/results.h"
#include "proto/task.pb.h"

namespace faro {

// The part of BuildTask for a stage that is a step. Sets in `task` the step and round, the
// locations of its sources' records, and the totals that it can read.
void AddStepToTask(const pb::JobPlan& plan, const StageGraph& graph, StageId stage,
                   const Results& results, pb::Task& task);

}  // namespace faro
