#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <string>

#include "common/base/wait.h"

namespace faro::rpc {

// The id of a worker's session with the coordinator, if it has one. Thread-safe.
class CurrentSession {
 public:
  // An empty `id` means that there is no session.
  void Set(std::string id) {
    const std::lock_guard lock(mutex_);
    id_ = std::move(id);
    changed_.notify_all();
  }

  bool IsCurrent(const std::string& id) const {
    const std::lock_guard lock(mutex_);
    return id_ == id;
  }

  // Waits for a session other than `ended_id`, and returns its id. Throws kCancelled once `stop` is
  // requested.
  std::string WaitForNewSession(const std::string& ended_id, const std::stop_token& stop) const {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [&] { return !id_.empty() && id_ != ended_id; });
    ThrowIfStopped(stop);
    return id_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable_any changed_;
  std::string id_;
};

}  // namespace faro::rpc
