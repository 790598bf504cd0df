#pragma once

#include <set>

#include "common/plan/stage_graph.h"
#include "proto/journal.pb.h"

namespace faro {

// Converts the stages and steps that a job declares into its stage graph. Outside the job's own
// process, only this function depends on a stage's kind. Throws kBadInput if they are incompatible.
//
// `loop_ends` are the stages whose loop condition evaluated to true. They never change a stage's
// id: the later rounds stay in the graph, without tasks or edges.
StageGraph LowerPlan(const pb::JobPlan& plan, const std::set<StageId>& loop_ends = {});

}  // namespace faro
