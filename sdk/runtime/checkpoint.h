#pragma once

// A checkpoint is a copy of a task's map output in the job's staging directory.

#include <vector>

#include "engine/run_format.h"
#include "sdk/runtime/task_context.h"

namespace faro::internal {

// Copies the task's map output, which must be complete, to its checkpoint file.
void WriteCheckpoint(TaskContext& context);

// Returns the runs of the task's partition in the checkpoints of `source`. If this host cannot
// access the staging directory, the runs are first copied to the file `copy_name` in the task's
// scratch directory.
std::vector<Run> ReadCheckpoints(TaskContext& context, const pb::StepSource& source,
                                 const std::string& copy_name);

}  // namespace faro::internal
