#pragma once

// Formats jobs and workers as human-readable text.

#include <string>

#include "proto/cluster.pb.h"

namespace faro::client {

std::string ToText(const pb::JobStatus& job);
std::string ToText(const pb::JobList& list);
std::string ToText(const pb::WorkerList& list);
std::string ToText(const pb::AttemptRecord& record);
// Returns the first line of ToText(record), without the line terminator.
std::string FormatLogHeading(const pb::AttemptRecord& record);
// Returns a table with one row for each attempt in `detail`.
std::string FormatTaskTable(const pb::JobStatus& job, const pb::JobDetail& detail);

// Returns the statistics of a `job` that succeeded, followed by any advice.
std::string FormatJobSummary(const pb::JobStatus& job);

// Returns text such as "job-4f1c09a2b7de reads 3 files, 1.2 GiB".
std::string FormatInputSummary(const pb::JobStatus& job);

}  // namespace faro::client
