#include "worker/session.h"

#include <algorithm>
#include <utility>

#include "common/base/ids.h"
#include "common/base/wait.h"

namespace faro::worker {

void Session::Run(const pb::JoinRequest& request, const std::function<void()>& on_welcome,
                  const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [this] { stop_source_.request_stop(); });
  bool may_exit = false;
  try {
    context_.coordinator.WithStopToken(stop_source_.get_token())
        .Join(request, [&](const pb::Command& command) {
          if (command.has_welcome()) {
            HandleWelcome(command.welcome());
            on_welcome();
          } else if (command.has_leave()) {
            may_exit = true;
          } else {
            ExecuteCommand(command);
          }
        });
  } catch (const Error&) {
    if (!may_exit) throw;
  }
  if (!may_exit) throw Error(ErrorKind::kUnavailable, "the coordinator closed the command stream");
}

void Session::HandleWelcome(const pb::Welcome& welcome) {
  attempts_.StopAllExcept({welcome.adopted().begin(), welcome.adopted().end()});
  id_ = welcome.session();
  context_.session.Set(id_);
  for (const std::string& job : context_.workspace.ListJobs()) {
    if (!std::ranges::contains(welcome.running_jobs(), job)) ended_jobs_.insert(job);
  }
  const std::chrono::milliseconds interval(welcome.heartbeat_ms());
  heartbeat_thread_ = std::jthread(
      [this, interval](const std::stop_token& stop) { SendHeartbeats(stop, interval); });
  // Removing large files is slow enough to delay commands or heartbeats, so it has its own thread.
  cleanup_thread_ = std::jthread([this](const std::stop_token& stop) {
    constexpr uint64_t kRoundsPerMeasurement = 10;
    for (uint64_t round = 0; SleepUnlessStopped(std::chrono::milliseconds(100), stop); ++round) {
      CollectGarbage();
      if (round % kRoundsPerMeasurement == 0) scratch_used_ = context_.workspace.ComputeUsedBytes();
    }
  });
}

void Session::ExecuteCommand(const pb::Command& command) {
  const std::lock_guard lock(mutex_);
  switch (command.command_case()) {
    case pb::Command::kStart:
      attempts_.Start(command.start());
      break;
    case pb::Command::kGrantSlot:
      attempts_.GrantSlot(command.grant_slot());
      break;
    case pb::Command::kStop:
      attempts_.Stop(command.stop());
      break;
    case pb::Command::kDrain:
      draining_ = true;
      break;
    case pb::Command::kRelease:
      ValidateId(command.release().job());
      released_.push_back(command.release());
      break;
    case pb::Command::kRemoveJob:
      ended_jobs_.insert(ValidateId(command.remove_job()));
      break;
    default:
      break;
  }
}

void Session::SendHeartbeats(const std::stop_token& stop, std::chrono::milliseconds interval) {
  const rpc::CoordinatorClient coordinator = context_.coordinator.WithStopToken(stop);
  std::map<uint64_t, uint64_t> logs_sent;
  while (SleepUnlessStopped(interval, stop)) {
    pb::Heartbeat heartbeat;
    heartbeat.set_session(id_);
    heartbeat.set_draining(draining_);
    heartbeat.set_scratch_free(context_.workspace.ComputeFreeBytes());
    heartbeat.set_scratch_used(scratch_used_);
    attempts_.FillHeartbeat(logs_sent, heartbeat);
    try {
      coordinator.SendHeartbeat(heartbeat);
      for (const auto& [id, tail] : heartbeat.logs()) logs_sent[id] = tail.printed_bytes();
      std::erase_if(logs_sent,
                    [&](const auto& entry) { return !heartbeat.attempts().contains(entry.first); });
    } catch (const Error& error) {
      // After a network partition, this may be the only indication that the coordinator has ended
      // the session.
      if (error.kind() == ErrorKind::kNotFound) stop_source_.request_stop();
    }
  }
}

void Session::CollectGarbage() {
  std::vector<std::string> removable;
  std::vector<pb::ReleasedRuns> released;
  {
    const std::lock_guard lock(mutex_);
    released = std::exchange(released_, {});
    const std::set<std::string> busy_jobs = attempts_.RemoveFinishedAttempts();
    std::erase_if(ended_jobs_, [&](const std::string& job) {
      const bool idle = !busy_jobs.contains(job);
      if (idle) removable.push_back(job);
      return idle;
    });
  }
  for (const pb::ReleasedRuns& runs : released) {
    for (const uint64_t attempt : runs.attempts())
      context_.shuffle.store.Remove(runs.job(), attempt);
  }
  for (const std::string& job : removable) {
    context_.shuffle.store.RemoveJob(job);
    context_.workspace.RemoveJob(job);
  }
}

}  // namespace faro::worker
