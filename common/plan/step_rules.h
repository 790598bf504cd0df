#pragma once

// Validation and checkpoint selection, based on the dependencies between a job's steps.

#include <cstddef>
#include <vector>

#include "proto/task.pb.h"

namespace faro {

using StepList = google::protobuf::RepeatedPtrField<pb::Step>;

// Throws kBadInput, with a message for the job's author, unless `steps` form a valid job. The task
// limit applies to loops, where each step has `partitions` tasks in every round.
void CheckSteps(const StepList& steps, uint32_t partitions);

// Returns, for each step, whether a later loop requires its records to be checkpointed.
//
// If lost runs could make a step before the loop run again and produce different output, every
// round would have to run again too, so no round's runs could ever be released.
std::vector<bool> SelectStepsToCheckpoint(const StepList& steps);

}  // namespace faro
