#pragma once

#include <string>
#include <vector>

#include "proto/cluster.pb.h"

namespace faro::coordinator {

// Returns the causes that slowed a finished job, each with a remedy. Usually empty.
std::vector<std::string> GenerateAdvice(const pb::JobPlan& plan, const pb::JobStatus& job,
                                        const pb::JobDetail& detail);

}  // namespace faro::coordinator
