#pragma once

// The layout of a job's staging directory: one subdirectory per attempt, with its parts or its
// checkpoint.

#include <string>
#include <string_view>

#include "common/base/file.h"
#include "proto/journal.pb.h"

namespace faro {

inline constexpr std::string_view kAttemptPrefix = "attempt-";
// The name of the file that contains a copy of the attempt's map output.
inline constexpr std::string_view kCheckpointName = "checkpoint";

std::string GetStagingName(const pb::JobPlan& plan);
fs::path GetAttemptPath(const pb::JobPlan& plan, uint64_t attempt);

// Return whether `step` is a loop with enough rounds for a checkpoint, and whether `plan` has such
// a loop.
bool IsCheckpointedLoop(const pb::Step& step);
bool MayWriteCheckpoints(const pb::JobPlan& plan);
// Returns whether `path` is the checkpoint file of an attempt of this job.
bool IsCheckpointPath(const pb::JobPlan& plan, const fs::path& path);

}  // namespace faro
