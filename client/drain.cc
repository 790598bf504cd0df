#include "client/drain.h"

#include <algorithm>

#include "client/console.h"
#include "client/names.h"
#include "common/base/retry.h"
#include "common/base/wait.h"

namespace faro::client {
namespace {

using namespace std::chrono_literals;

// Returns "" if the coordinator does not know the worker `id`, as happens just after a restart.
std::string GetWorkerState(const rpc::CoordinatorClient& coordinator, const std::string& id) {
  pb::WorkerList list;
  RetryWithBackoff({.timeout = 15min}, {}, [&] { list = coordinator.ListWorkers(); });
  list.mutable_workers()->MergeFrom(list.removed());
  const auto found = std::ranges::find(list.workers(), id, &pb::WorkerStatus::id);
  return found == list.workers().end() ? "" : found->state();
}

void WaitUntilDrained(const rpc::CoordinatorClient& coordinator, const std::string& id) {
  constexpr auto kPollInterval = 200ms;
  constexpr auto kRejoinTimeout = 30s;
  for (auto unknown_duration = 0ms; unknown_duration < kRejoinTimeout;
       SleepUnlessStopped(kPollInterval, {})) {
    const std::string state = GetWorkerState(coordinator, id);
    if (state == "drained") return;
    if (state == "lost") break;
    unknown_duration = state.empty() ? unknown_duration + kPollInterval : 0ms;
  }
  throw Error(ErrorKind::kNotFound,
              "{} was lost before it had drained; jobs will recompute its output", id);
}

}  // namespace

void RunDrainCommand(const ConnectionOptions& connection, const std::string& worker, bool wait) {
  const rpc::CoordinatorClient coordinator = ConnectToCoordinator(connection);
  const std::string id = FindWorker(coordinator, worker);
  coordinator.Drain(id);
  PrintNote(id + " takes no new task, and leaves once no job needs it");
  if (!wait) return;
  WaitUntilDrained(coordinator, id);
  PrintNote(id + " has left");
}

}  // namespace faro::client
