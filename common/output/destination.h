#pragma once

// The destinations of a job's outputs, and the checks on what they may replace in a local file
// system.

#include "common/base/file.h"
#include "common/fs/file_system.h"
#include "proto/journal.pb.h"

namespace faro {

// Returns whether the result is a single file. False for stdout, whose parts the client
// concatenates.
bool IsSingleFileOutput(const pb::JobPlan& plan);
// Returns whether the file of `part` is only appended to another part or printed, and is never
// published itself.
bool IsTemporaryPart(const pb::JobPlan& plan, uint32_t part);

// Returns whether any output of one plan equals, or is inside, an output of the other.
bool HaveOverlappingOutputs(const pb::JobPlan& first_plan, const pb::JobPlan& second_plan);

// Returns the input `file` of `plan`, with the attributes that must not change while the job runs.
InputFile GetPinnedInput(const pb::JobPlan& plan, const pb::InputFile& file);

// Both functions throw kBadInput unless the job may replace the current contents of the
// destination.
void CheckMainDestination(const pb::JobPlan& plan);
void CheckSideDestination(const pb::JobPlan& plan);

}  // namespace faro
