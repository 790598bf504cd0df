#include "coordinator/coordinator.h"

#include <absl/cleanup/cleanup.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/base/process.h"
#include "common/base/signals.h"
#include "common/rpc/address.h"
#include "coordinator/cluster/cluster.h"
#include "coordinator/service.h"
#include "coordinator/web/site.h"

namespace faro::coordinator {

void Run(const Options& options) {
  const StopSignals signals;
  RaiseDescriptorLimit();
  const fs::path state = fs::absolute(options.state);
  MakeDirectories(state.parent_path());
  MakeDirectory(state, 0700);
  const File lock = File::Open(state);
  if (!lock.TryLock()) {
    throw Error(ErrorKind::kBadInput, "another coordinator is using the state in {}",
                state.native());
  }
  const absl::Cleanup remove_private_state = [&] {
    if (!options.is_private) return;
    RemoveTree(state);
    rmdir(state.parent_path().c_str());  // Succeeds for the cluster's last process to exit.
  };
  options.credentials.MakeTokenIfAbsent();
  const rpc::Credentials credentials = options.credentials.LoadForServer();
  rpc::CheckMayListen(options.listen, credentials);
  if (!options.http.empty()) rpc::CheckMayListen(options.http, credentials);

  Cluster cluster(options);
  const auto server = StartCoordinatorServer(options.listen, cluster, credentials);
  const absl::Cleanup unblock_pending_calls = [&] { cluster.Stop(); };
  const auto probes = rpc::ServeProbes(options.probes, /*is_serving=*/true);
  std::optional<HttpServer> status_page;
  if (!options.http.empty()) {
    status_page.emplace(options.http, credentials,
                        std::bind_front(HandleHttpRequest, std::ref(cluster), server->address()));
    spdlog::info("the status page is at {}", status_page->url());
    spdlog::info("to open it, run: faro login {}", status_page->url());
  }
  spdlog::info("the coordinator listens on {}, with its state in {}", server->address(),
               state.native());
  fmt::print("{}\n", server->address());
  std::fflush(stdout);
  signals.Wait(StopSignals::kNoTimeout, {options.is_private ? STDIN_FILENO : -1});
}

}  // namespace faro::coordinator
