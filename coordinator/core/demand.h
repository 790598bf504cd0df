#pragma once

// Derives the state of a job's stages from the edges of its graph. These rules examine stages and
// edges, never single tasks, so they are cheap enough to re-evaluate after every event.

#include <vector>

#include "coordinator/core/state.h"

namespace faro::coordinator {

// A stage is required while a required consumer lacks its output, and a final stage until it is
// committed. This one rule starts a job's stages, and also recreates lost runs, transitively.
void MarkRequiredStages(state::Job& job);

// Whether `stage` is required, and all the inputs on its non-shuffle edges are available.
bool CanStartStage(const state::Job& job, StageId stage);

// Returns for each stage whether it is required, or some sequence of faults could make it required.
// The runs of any other stage will never be read again.
std::vector<bool> FindStagesThatMayRun(const state::Job& job);

// Whether `stage` writes a checkpoint, and neither it nor any reader of the checkpoint will run
// again.
bool IsCheckpointObsolete(const state::Job& job, StageId stage);

// Returns the stages that depend on the output of `stage`, directly or transitively, in reverse
// order.
std::vector<StageId> FindDependentStages(const state::Job& job, StageId stage);

}  // namespace faro::coordinator
