#pragma once

// Hadoop's log records for a streaming job, in log4j's layout, for programs such as mrjob that
// parse them. These programs treat any other line as a continuation of the previous record, so each
// text ends with a record that they do not need.

#include <string>

#include "proto/cluster.pb.h"

namespace faro::client {

// Returns the log records that contain the job's id.
std::string FormatHadoopStartLog(const pb::JobStatus& job);
// Returns the log records that contain the job's counters.
std::string FormatHadoopSuccessLog(const pb::JobStatus& job);

}  // namespace faro::client
