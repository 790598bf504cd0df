#pragma once

#include <optional>
#include <set>

#include "common/plan/stage_graph.h"
#include "proto/journal.pb.h"

namespace faro {

// The part of LowerPlan for a job of steps: adds to `graph` a stage for each step in each of its
// rounds. The map stages receive the result of the stage `planner`.
void LowerSteps(const pb::JobPlan& plan, std::optional<StageId> planner,
                const std::set<StageId>& loop_ends, StageGraph& graph);

}  // namespace faro
