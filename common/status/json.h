#pragma once

// The JSON of --json, --report and the status page. docs/monitoring.md lists its fields.

#include <string>
#include <vector>

#include "proto/cluster.pb.h"

namespace faro {

std::string ToJson(const pb::JobStatus& job);
std::string ToJson(const pb::JobList& list);
std::string ToJson(const pb::WorkerList& list);
std::string FormatClusterJson(const std::string& address);
std::string ToJson(const pb::JobStatus& job, const pb::JobDetail& detail);
std::string ToJson(const std::vector<pb::AttemptRecord>& logs);

// Returns the job's JSON with the format version first, so every report starts with kReportPrefix.
std::string ToReport(const pb::JobStatus& job);
inline constexpr std::string_view kReportPrefix = "{\n  \"report_version\":";

// Formats `unix_ms` in ISO 8601, in UTC.
std::string FormatTimestamp(int64_t unix_ms);

}  // namespace faro
