#pragma once

// Resolves a partial name that the user entered. Each function throws unless there is exactly one
// match.

#include <string>

#include "common/rpc/coordinator_client.h"

namespace faro::client {

// Returns the id of the job whose id equals or starts with `query`, with or without "job-".
std::string FindJob(const rpc::CoordinatorClient& coordinator, const std::string& query);

// Like FindJob, for the connected workers. `query` may also be a worker's host or address.
std::string FindWorker(const rpc::CoordinatorClient& coordinator, const std::string& query);

}  // namespace faro::client
