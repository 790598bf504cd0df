#pragma once

#include <set>
#include <string>
#include <vector>

#include "common/base/file.h"
#include "proto/task.pb.h"

namespace faro::client {

std::vector<std::string> ListBundledJobs();

// Removes from `arguments` the first one that is a job's name or path, and returns the job's
// executable. Throws if there is none, or if this version of Faro cannot run it.
fs::path ExtractJobExecutable(std::vector<std::string>& arguments);

// Runs `executable`, which validates its `arguments` and returns its description.
pb::JobDescription DescribeJob(const fs::path& executable,
                               const std::vector<std::string>& arguments,
                               const std::vector<std::string>& client_options);

// Returns the options that the --help of `executable` lists, such as "--rounds".
std::set<std::string> ListJobOptions(const fs::path& executable);

}  // namespace faro::client
