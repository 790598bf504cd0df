#pragma once

#include <set>
#include <utility>
#include <vector>

#include "worker/attempts/process_table.h"

namespace faro::worker {

// Tracks one task's processes across listings of the host's processes. They are the process group
// of the job's process, all their descendants, and any process that was one of these before.
class TaskProcesses {
 public:
  explicit TaskProcesses(pid_t job_process) : job_process_(job_process) {}

  void Update(const std::vector<ProcessEntry>& host_processes);

  // The processes that both of the last two updates listed. A newly spawned child may still share
  // its parent's address space, and /proc then reports all of that memory for both.
  const std::vector<ProcessEntry>& stable_processes() const { return stable_processes_; }
  pid_t job_process() const { return job_process_; }

  void Kill() const;

 private:
  using Identity = std::pair<pid_t, uint64_t>;  // An id and a start time.

  pid_t job_process_;
  std::set<Identity> members_;
  std::vector<ProcessEntry> stable_processes_;
};

}  // namespace faro::worker
