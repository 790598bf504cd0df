#pragma once

#include <string>

#include "proto/cluster.pb.h"

namespace faro::client {

// Formats a streaming job's counters with Hadoop's names and log layout.
std::string FormatHadoopCounters(const pb::JobStatus& job);

}  // namespace faro::client
