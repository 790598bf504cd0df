#pragma once

#include <list>
#include <optional>

#include "client/connection.h"
#include "common/base/process.h"
#include "common/base/scratch_directory.h"
#include "common/base/signals.h"

namespace faro::client {

// A count of 0 selects the default, for which `workers` times `slots` is the number of cores.
struct LocalOptions {
  uint32_t workers = 0;
  uint32_t slots = 0;
  std::vector<fs::path> scratch = {GetDefaultScratchDirectory()};
  uint64_t task_memory_limit = 0;  // 0 means no limit.
};

// A coordinator and workers that are private to this process, with their own token. They clean up
// and exit when their stdin closes, which also happens if this process is killed.
class LocalCluster {
 public:
  // Returns when every worker has joined. Throws kCancelled if a signal arrives first.
  LocalCluster(const LocalOptions& options, const StopSignals& signals);

  const rpc::CoordinatorClient& coordinator() const { return *coordinator_; }

  // Throws if the coordinator, or every worker, has died.
  void CheckAlive();
  // The --scratch directory that has the coordinator's state, if it can no longer be written.
  std::optional<fs::path> FindFailedStateDisk() const;
  // Cancels any job, and waits until no process or file is left.
  void Stop();

  ~LocalCluster() { Stop(); }

 private:
  struct Server {
    explicit Server(std::vector<std::string> arguments);

    std::string role;
    File stdin_pipe;
    File stdout_pipe;
    std::optional<Process> process;
  };

  // Waits for the line that `server` prints once it is ready.
  void WaitUntilReady(Server& server, const StopSignals& signals);
  void CheckCoordinatorAlive();

  std::deque<ScratchDirectory> directories_;
  fs::path state_scratch_;     // The scratch directory that the coordinator uses.
  fs::path state_disk_;        // The --scratch value that contains it.
  std::list<Server> servers_;  // The coordinator is the first.
  std::optional<rpc::CoordinatorClient> coordinator_;
};

}  // namespace faro::client
