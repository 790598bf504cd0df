#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "common/plan/planner.h"
#include "coordinator/core/events.h"
#include "proto/cluster.pb.h"

namespace faro::coordinator {

// The connected workers, and the commands queued for each. Thread-safe. It calls no other
// component, so callers may hold their own locks.
class Sessions {
 public:
  // One connection of one worker. The non-const members are guarded by Sessions::mutex_.
  struct Session {
    const std::string id;
    const pb::JoinRequest worker;  // The request without its map outputs and attempts.
    uint64_t scratch_free = worker.scratch_free();
    uint64_t scratch_used = 0;
    std::chrono::steady_clock::time_point last_heartbeat = std::chrono::steady_clock::now();
    std::deque<pb::Command> commands;
    std::condition_variable changed;
    bool ended = false;
  };

  // Ends any earlier session of that worker. The first command is `welcome`, with the new id.
  std::shared_ptr<Session> Open(pb::JoinRequest worker, pb::Welcome welcome);
  // The worker stays listed as removed, with `state`, even if its session had already ended.
  void End(const WorkerId& worker, const std::string& state);
  void EndAll();
  bool HasEnded(const Session& session) const;

  // These two throw kNotFound once the session has ended. Both return its worker.
  WorkerId GetWorkerId(const std::string& session) const;
  WorkerId RecordHeartbeat(const pb::Heartbeat& heartbeat);

  // A command for a worker that is not connected is dropped.
  void Send(const WorkerId& worker, pb::Command command);
  void SendToAll(const pb::Command& command);
  // Waits up to `timeout` for commands. Throws kNotFound once an ended session has none left.
  std::deque<pb::Command> WaitForCommands(Session& session, Time timeout);

  // Null if the worker is not connected.
  std::shared_ptr<const Session> Find(const WorkerId& worker) const;
  // Returns text such as "big1 (worker-4f1c09a2b7de)".
  std::string FormatWorker(const WorkerId& worker) const;
  // Omits the state and busy slots of connected workers, which the scheduler tracks.
  pb::WorkerList ListWorkers() const;
  // Returns the capacity of the connected workers, or of this host if there are none.
  Capacity ComputeCapacity() const;

 private:
  Session& GetSessionLocked(const std::string& session) const;

  mutable std::mutex mutex_;
  std::map<WorkerId, std::shared_ptr<Session>> sessions_;
  struct RemovedWorker {
    pb::WorkerStatus status;
    std::chrono::steady_clock::time_point last_heartbeat;
  };
  std::deque<RemovedWorker> removed_workers_;  // The most recent is last.
};

}  // namespace faro::coordinator
