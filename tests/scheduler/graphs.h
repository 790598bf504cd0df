#pragma once

#include "common/plan/stage_graph.h"
#include "proto/journal.pb.h"
#include "tests/support/random.h"

namespace faro::coordinator {

// Returns a small graph of any shape. The shapes of real jobs are frequent.
StageGraph GenerateRandomGraph(test::Random& rng);

// Returns the plan of a job of steps, with loops and multi-source steps. Lowering the plan produces
// its graphs.
pb::JobPlan GenerateRandomStepsPlan(test::Random& rng);

}  // namespace faro::coordinator
