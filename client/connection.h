#pragma once

#include <string>

#include "common/base/machine.h"
#include "common/rpc/coordinator_client.h"

namespace faro::client {

struct ConnectionOptions {
  std::string coordinator = GetEnvironmentVariable("FARO_COORDINATOR");
  rpc::CredentialFiles credentials;
};

// Throws kUsage if `options.coordinator` is empty.
rpc::CoordinatorClient ConnectToCoordinator(const ConnectionOptions& options);

// Retries `calls` while the coordinator is unavailable, for up to 15 minutes. After each failure it
// calls `check`, which may throw to stop the retries.
void RetryDuringOutage(const std::function<void()>& check, const std::function<void()>& calls);

// Implements `faro credentials`.
void RunCredentialsCommand(const rpc::CredentialFiles& files,
                           const std::vector<std::string>& hosts);

}  // namespace faro::client
