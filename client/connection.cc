#include "client/connection.h"

#include "client/console.h"
#include "common/base/error.h"
#include "common/base/retry.h"

namespace faro::client {

rpc::CoordinatorClient ConnectToCoordinator(const ConnectionOptions& options) {
  if (options.coordinator.empty()) {
    throw Error(
        ErrorKind::kUsage,
        "no coordinator is specified: pass --coordinator HOST:PORT, or set FARO_COORDINATOR");
  }
  return {options.coordinator, options.credentials.Load()};
}

void RetryDuringOutage(const std::function<void()>& check, const std::function<void()>& calls) {
  constexpr std::chrono::minutes kMaxOutage{15};
  bool is_reported = false;
  const auto on_failure = [&](const Error& error) {
    check();
    if (!std::exchange(is_reported, true))
      PrintNote(fmt::format("{}; trying for {} minutes", error.what(), kMaxOutage.count()));
    return true;
  };
  RetryWithBackoff({.timeout = kMaxOutage, .should_retry = on_failure}, {}, calls);
}

void RunCredentialsCommand(const rpc::CredentialFiles& files,
                           const std::vector<std::string>& hosts) {
  const bool was_created = files.MakeCertificatesIfAbsent(hosts);
  files.MakeTokenIfAbsent();
  PrintNote(fmt::format(
      "{} the credentials in {}: servers need all four files, and clients token and ca.pem",
      was_created ? "made" : "kept", fs::absolute(files.token).parent_path().native()));
}

}  // namespace faro::client
