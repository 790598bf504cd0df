#pragma once

#include <chrono>
#include <functional>
#include <set>
#include <stdexcept>
#include <string>

#include "client/connection.h"

namespace faro::client {

// The error of a failed job. Its message is printed without a prefix, since it may start with
// FILE:LINE:.
struct JobFailure : std::runtime_error {
  using runtime_error::runtime_error;
};

struct WaitOptions {
  bool quiet = false;
  fs::path report;

  // Before this time, neither progress nor the summary is printed.
  std::chrono::steady_clock::time_point silent_until;
  std::set<std::string> printed_notes;
  // Prints the attempts' logs, for a cluster that will exit before `faro logs` can request them.
  bool shows_logs = false;
  // Called at least once a second. It may throw to end the wait.
  std::function<void()> check = [] {};
};

// Waits until the job `id` ends, across restarts of the coordinator, and prints its notes and any
// output for stdout. Throws the job's error unless it succeeded.
void WaitForJob(const rpc::CoordinatorClient& coordinator, const std::string& id,
                const WaitOptions& options);

// Implements `faro wait`.
void RunWaitCommand(const ConnectionOptions& connection, const std::string& job,
                    const WaitOptions& options);

}  // namespace faro::client
