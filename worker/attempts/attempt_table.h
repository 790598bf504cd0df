#pragma once

#include <map>
#include <mutex>
#include <set>

#include "worker/attempts/attempt.h"

namespace faro::worker {

// A worker's attempts, which outlive its sessions. Thread-safe.
class AttemptTable {
 public:
  explicit AttemptTable(Context& context) : context_(context) {}
  AttemptTable(const AttemptTable&) = delete;
  AttemptTable& operator=(const AttemptTable&) = delete;
  ~AttemptTable() { StopAllExcept({}); }

  void Start(const pb::Assignment& assignment);
  // These two do nothing for an attempt that is unknown.
  void GrantSlot(uint64_t id);
  void Stop(uint64_t id);
  void StopAllExcept(const std::set<uint64_t>& adopted);

  // Called between sessions: lists in `request` the attempts that can continue.
  void ListResumableAttempts(pb::JoinRequest& request);
  // Adds to `heartbeat` each attempt's progress, and its log after its entry in `log_offsets`.
  void FillHeartbeat(const std::map<uint64_t, uint64_t>& log_offsets, pb::Heartbeat& heartbeat);
  // Removes the finished attempts, and returns the jobs of the remaining ones.
  std::set<std::string> RemoveFinishedAttempts();

 private:
  Context& context_;
  std::mutex mutex_;
  std::map<uint64_t, Attempt> attempts_;
  // The attempts that are stopped but not yet finished. A coordinator with different state may
  // reuse their ids.
  std::multimap<uint64_t, Attempt> orphaned_attempts_;
};

}  // namespace faro::worker
