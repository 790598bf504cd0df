#include "worker/attempts/attempt_table.h"

#include "common/base/bytes.h"

namespace faro::worker {

void AttemptTable::Start(const pb::Assignment& assignment) {
  const std::lock_guard lock(mutex_);
  attempts_.try_emplace(assignment.attempt(), context_, assignment);
}

void AttemptTable::GrantSlot(uint64_t id) {
  const std::lock_guard lock(mutex_);
  if (attempts_.contains(id)) attempts_.at(id).GrantSlot();
}

void AttemptTable::Stop(uint64_t id) {
  const std::lock_guard lock(mutex_);
  if (attempts_.contains(id)) attempts_.at(id).Stop();
}

void AttemptTable::StopAllExcept(const std::set<uint64_t>& adopted) {
  const std::lock_guard lock(mutex_);
  for (auto next = attempts_.begin(); next != attempts_.end();) {
    const auto entry = next++;
    if (adopted.contains(entry->first)) continue;
    entry->second.Stop();
    orphaned_attempts_.insert(attempts_.extract(entry));
  }
}

void AttemptTable::ListResumableAttempts(pb::JoinRequest& request) {
  const std::lock_guard lock(mutex_);
  request.clear_attempts();
  for (auto& [id, attempt] : attempts_) {
    if (const auto running_attempt = attempt.EndSession())
      *request.add_attempts() = *running_attempt;
  }
}

void AttemptTable::FillHeartbeat(const std::map<uint64_t, uint64_t>& log_offsets,
                                 pb::Heartbeat& heartbeat) {
  constexpr size_t kMaxLogBytes = kMiB;  // The remaining logs are sent in a later heartbeat.
  size_t log_bytes = 0;
  const std::lock_guard lock(mutex_);
  for (const auto& [id, attempt] : attempts_) {
    (*heartbeat.mutable_attempts())[id] = attempt.progress();
    pb::LogTail tail = attempt.GetLogTail(log_offsets.contains(id) ? log_offsets.at(id) : 0);
    log_bytes += tail.text().size();
    if (!tail.text().empty() && log_bytes <= kMaxLogBytes)
      (*heartbeat.mutable_logs())[id] = std::move(tail);
  }
}

std::set<std::string> AttemptTable::RemoveFinishedAttempts() {
  const std::lock_guard lock(mutex_);
  const auto is_done = [](const auto& entry) { return entry.second.done(); };
  std::erase_if(attempts_, is_done);
  std::erase_if(orphaned_attempts_, is_done);
  std::set<std::string> jobs;
  for (const auto& [id, attempt] : attempts_) jobs.insert(attempt.job());
  for (const auto& [id, attempt] : orphaned_attempts_) jobs.insert(attempt.job());
  return jobs;
}

}  // namespace faro::worker
