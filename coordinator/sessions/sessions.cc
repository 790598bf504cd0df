#include "coordinator/sessions/sessions.h"

#include <algorithm>
#include <utility>

#include "common/base/error.h"
#include "common/base/ids.h"
#include "common/base/machine.h"

namespace faro::coordinator {
namespace {

constexpr size_t kMaxRemovedWorkers = 100;

Error MakeSessionEndedError() {
  return {ErrorKind::kNotFound, "the coordinator ended the session"};
}

void MarkEnded(Sessions::Session& session) {
  session.ended = true;
  session.changed.notify_all();
}

uint32_t GetElapsedMilliseconds(std::chrono::steady_clock::time_point start_time) {
  return std::min<int64_t>((std::chrono::steady_clock::now() - start_time) / Time(1), UINT32_MAX);
}

pb::WorkerStatus BuildWorkerStatus(const Sessions::Session& session) {
  pb::WorkerStatus status;
  status.set_id(session.worker.worker());
  status.set_host(session.worker.host());
  status.set_address(session.worker.address());
  status.set_slots(session.worker.slots());
  status.set_scratch_used(session.scratch_used);
  status.set_scratch_free(session.scratch_free);
  status.set_heartbeat_age_ms(GetElapsedMilliseconds(session.last_heartbeat));
  return status;
}

}  // namespace

std::shared_ptr<Sessions::Session> Sessions::Open(pb::JoinRequest worker, pb::Welcome welcome) {
  const WorkerId id = worker.worker();
  worker.clear_map_outputs();
  worker.clear_attempts();
  std::shared_ptr<Session> session(
      new Session{id + "/" + GenerateRandomHex(16), std::move(worker)});
  welcome.set_session(session->id);
  *session->commands.emplace_back().mutable_welcome() = std::move(welcome);

  const std::lock_guard lock(mutex_);
  if (const auto earlier = std::exchange(sessions_[id], session)) MarkEnded(*earlier);
  std::erase_if(removed_workers_, [&](const RemovedWorker& removed_worker) {
    return removed_worker.status.id() == id;
  });
  return session;
}

void Sessions::End(const WorkerId& worker, const std::string& state) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = sessions_.extract(worker)) {
    MarkEnded(*entry.mapped());
    removed_workers_.push_back(
        {BuildWorkerStatus(*entry.mapped()), entry.mapped()->last_heartbeat});
    if (removed_workers_.size() > kMaxRemovedWorkers) removed_workers_.pop_front();
  }
  for (RemovedWorker& removed_worker : removed_workers_) {
    if (removed_worker.status.id() == worker) removed_worker.status.set_state(state);
  }
}

void Sessions::EndAll() {
  const std::lock_guard lock(mutex_);
  for (const auto& [worker, session] : std::exchange(sessions_, {})) MarkEnded(*session);
}

bool Sessions::HasEnded(const Session& session) const {
  const std::lock_guard lock(mutex_);
  return session.ended;
}

WorkerId Sessions::GetWorkerId(const std::string& session) const {
  const std::lock_guard lock(mutex_);
  return GetSessionLocked(session).worker.worker();
}

WorkerId Sessions::RecordHeartbeat(const pb::Heartbeat& heartbeat) {
  const std::lock_guard lock(mutex_);
  Session& session = GetSessionLocked(heartbeat.session());
  session.scratch_free = heartbeat.scratch_free();
  session.scratch_used = heartbeat.scratch_used();
  session.last_heartbeat = std::chrono::steady_clock::now();
  return session.worker.worker();
}

void Sessions::Send(const WorkerId& worker, pb::Command command) {
  const std::lock_guard lock(mutex_);
  const auto found = sessions_.find(worker);
  if (found == sessions_.end()) return;
  found->second->commands.push_back(std::move(command));
  found->second->changed.notify_all();
}

void Sessions::SendToAll(const pb::Command& command) {
  const std::lock_guard lock(mutex_);
  for (const auto& [worker, session] : sessions_) {
    session->commands.push_back(command);
    session->changed.notify_all();
  }
}

std::deque<pb::Command> Sessions::WaitForCommands(Session& session, Time timeout) {
  std::unique_lock lock(mutex_);
  session.changed.wait_for(lock, timeout,
                           [&] { return session.ended || !session.commands.empty(); });
  if (session.ended && session.commands.empty()) throw MakeSessionEndedError();
  return std::exchange(session.commands, {});
}

std::shared_ptr<const Sessions::Session> Sessions::Find(const WorkerId& worker) const {
  const std::lock_guard lock(mutex_);
  const auto found = sessions_.find(worker);
  return found == sessions_.end() ? nullptr : found->second;
}

std::string Sessions::FormatWorker(const WorkerId& worker) const {
  const auto session = Find(worker);
  return session ? fmt::format("{} ({})", session->worker.host(), worker) : worker;
}

pb::WorkerList Sessions::ListWorkers() const {
  const std::lock_guard lock(mutex_);
  pb::WorkerList list;
  for (const auto& [id, session] : sessions_) *list.add_workers() = BuildWorkerStatus(*session);
  for (const auto& [status, last_heartbeat] : removed_workers_)
    (*list.add_removed() = status).set_heartbeat_age_ms(GetElapsedMilliseconds(last_heartbeat));
  return list;
}

Capacity Sessions::ComputeCapacity() const {
  const std::lock_guard lock(mutex_);
  if (sessions_.empty()) return {GetUsableCores(), GetUsableMemory() / GetUsableCores()};
  std::map<std::string, uint32_t> slots_by_host;  // Workers on one host share its memory.
  Capacity capacity{0, UINT64_MAX};
  for (const auto& [id, session] : sessions_) {
    const pb::JoinRequest& worker = session->worker;
    slots_by_host[worker.host()] += worker.slots();
    capacity.slots += worker.slots();
    capacity.workers.push_back({worker.host(), worker.slots(), session->scratch_free});
    capacity.memory_per_slot =
        std::min(capacity.memory_per_slot, worker.memory() / slots_by_host[worker.host()]);
  }
  return capacity;
}

Sessions::Session& Sessions::GetSessionLocked(const std::string& session) const {
  const auto found = sessions_.find(session.substr(0, session.find('/')));
  if (found == sessions_.end() || found->second->id != session) throw MakeSessionEndedError();
  return *found->second;
}

}  // namespace faro::coordinator
