#pragma once

#include <mutex>
#include <set>
#include <thread>

#include "worker/attempts/attempt_table.h"

namespace faro::worker {

// One connection to the coordinator. Attempts and their output outlive it, and the next session
// reports them again.
class Session {
 public:
  // `draining` is passed on in the heartbeats.
  Session(Context& context, AttemptTable& attempts, std::atomic<bool>& draining)
      : context_(context), attempts_(attempts), draining_(draining) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { context_.session.Set(""); }

  // Executes the coordinator's commands. Returns if the coordinator lets the worker exit, and
  // throws if the session ends in any other way.
  void Run(const pb::JoinRequest& request, const std::function<void()>& on_welcome,
           const std::stop_token& stop);

 private:
  void HandleWelcome(const pb::Welcome& welcome);
  void ExecuteCommand(const pb::Command& command);
  void SendHeartbeats(const std::stop_token& stop, std::chrono::milliseconds interval);
  // Drops the attempts that are done, released runs, and the files of ended jobs that have no
  // attempt left.
  void CollectGarbage();

  Context& context_;
  AttemptTable& attempts_;
  std::atomic<bool>& draining_;
  std::string id_;
  std::stop_source stop_source_;
  std::atomic<uint64_t> scratch_used_ = 0;

  std::mutex mutex_;
  std::set<std::string> ended_jobs_;
  std::vector<pb::ReleasedRuns> released_;

  std::jthread heartbeat_thread_;
  std::jthread cleanup_thread_;
};

}  // namespace faro::worker
