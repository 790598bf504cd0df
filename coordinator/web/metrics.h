#pragma once

#include <map>
#include <string>

#include "proto/cluster.pb.h"

namespace faro::coordinator {

// The numbers of jobs and attempts that have ended since this coordinator started.
struct EndedCounts {
  std::map<pb::JobStatus::State, uint64_t> jobs;
  std::map<pb::AttemptStatus::Outcome, uint64_t> attempts;
};

// Returns the metrics in Prometheus's text format.
std::string FormatMetrics(const pb::JobList& jobs, const pb::WorkerList& workers,
                          const EndedCounts& ended_counts);

}  // namespace faro::coordinator
