#include "worker/attempts/task_processes.h"

#include <csignal>

namespace faro::worker {

void TaskProcesses::Update(const std::vector<ProcessEntry>& host_processes) {
  const std::set<Identity> previous_members = std::exchange(members_, {});
  stable_processes_.clear();
  std::set<pid_t> ids;
  // Ids wrap around, so a child may be listed before its parent.
  for (bool grew = true; grew;) {
    grew = false;
    for (const ProcessEntry& process : host_processes) {
      const Identity identity(process.id, process.start_time);
      const bool was_member = previous_members.contains(identity);
      if (!was_member && process.group != job_process_ && !ids.contains(process.parent)) continue;
      if (!ids.insert(process.id).second) continue;
      members_.insert(identity);
      if (was_member) stable_processes_.push_back(process);
      grew = true;
    }
  }
}

void TaskProcesses::Kill() const {
  if (members_.empty()) return;
  kill(-job_process_, SIGKILL);  // Also kills group members started since the last update.
  for (const auto& [id, start_time] : members_) kill(id, SIGKILL);
}

}  // namespace faro::worker
