#pragma once

// The subcommands that send a request to the coordinator and print the response.

#include <string>
#include <vector>

#include "client/connection.h"

namespace faro::client {

// An empty field matches all jobs.
struct JobFilter {
  std::string name;  // A case-insensitive substring of the job's name.
  std::string user;
  std::vector<std::string> states;
};

void RunStatusCommand(const ConnectionOptions& connection, const std::string& job, bool json,
                      bool with_tasks);
void RunJobsCommand(const ConnectionOptions& connection, const JobFilter& filter, bool json);
void RunWorkersCommand(const ConnectionOptions& connection, bool include_removed, bool json);
// Throws if the job had already succeeded or failed.
void RunCancelCommand(const ConnectionOptions& connection, const std::string& job);

}  // namespace faro::client
