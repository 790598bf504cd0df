#pragma once

// Prepares and writes the file that --report names.

#include "common/base/file.h"
#include "proto/cluster.pb.h"

namespace faro::client {

// Truncates an earlier report at `path`, which could be confused with this job's, unless one of
// `job_arguments` refers to it, since it may be an input. The file keeps its permissions. Throws if
// `path` has other content or is not writable.
void PrepareReportFile(const fs::path& path, std::span<const std::string> job_arguments = {});

void WriteReport(const fs::path& path, const pb::JobStatus& job);

}  // namespace faro::client
