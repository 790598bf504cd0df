#pragma once

// For a Hadoop Streaming job, the input is listed and split, and the output is marked, as in
// Hadoop. Outside the job's own process, only this module reads HadoopRules; their effects are
// recorded in the plan.

#include "common/fs/file_system.h"
#include "proto/journal.pb.h"

namespace faro {

inline bool UsesHadoopRules(const pb::JobDescription& job) { return job.has_hadoop(); }

// Returns Hadoop's listing rules for a streaming job, and Faro's own for any other job.
ListRules GetListRules(const pb::JobDescription& job);

// Divides the files of `plan` into splits. A split size in its spec overrides the block size.
void PlanHadoopSplits(pb::JobPlan& plan, FileSystem& files);

// The last step of PlanHadoopSplits: converts the `hadoop_splits` of `plan` into its `splits`.
void ConvertHadoopSplits(pb::JobPlan& plan);

}  // namespace faro
