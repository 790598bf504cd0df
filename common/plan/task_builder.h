#pragma once

#include <string>

#include "common/plan/results.h"
#include "proto/task.pb.h"

namespace faro {

// Builds the message for the task `id`, for a cluster or for a standalone run. `results` must
// contain every result that the stage receives by gather or broadcast. The caller adds the task's
// runs and directories.
pb::Task BuildTask(const pb::JobPlan& plan, const StageGraph& graph, TaskId id,
                   const Results& results);

// Returns text such as "map 3 (data.txt from byte 1024)" or "sum 0 of round 7".
std::string DescribeTask(const pb::JobPlan& plan, const StageGraph& graph, TaskId id);

}  // namespace faro
