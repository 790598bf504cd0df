#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "worker/attempts/task_processes.h"

namespace faro::worker {

// Kills a task whose processes together use more memory than a limit. It samples /proc, since a
// cgroup would need privilege, and an rlimit bounds only one process and its address space. One
// thread serves all of a worker's tasks. Thread-safe.
class MemoryLimit {
 public:
  // Monitors one task for the lifetime of this object.
  class Monitor {
   public:
    explicit Monitor(pid_t job_process) : processes_(job_process) {}

    // Why the task was killed, if it was. It is set before any of its processes is signalled.
    std::optional<std::string> limit_error() const;

   private:
    friend MemoryLimit;
    void EnforceLimit(uint64_t limit, const std::vector<ProcessEntry>& host_processes);

    TaskProcesses processes_;  // Only the sampling thread accesses this.
    mutable std::mutex mutex_;
    std::optional<std::string> limit_error_;
  };

  // If `bytes` is 0, there is no limit and no sampling. Throws if this host's /proc cannot be
  // sampled.
  explicit MemoryLimit(uint64_t bytes);

  // `job_process` must be a process group leader.
  std::shared_ptr<const Monitor> Add(pid_t job_process);

 private:
  void SampleMemory();

  const uint64_t limit_bytes_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<Monitor>> monitors_;
  std::jthread thread_;
};

}  // namespace faro::worker
