#include "coordinator/jobs/timeline.h"

#include <algorithm>

#include "common/base/machine.h"
#include "common/base/text.h"

namespace faro::coordinator {
namespace {

constexpr size_t kMaxCauseLength = 300;

pb::AttemptStatus::Outcome ToProtoOutcome(AttemptEnded::Outcome outcome) {
  switch (outcome) {
    case AttemptEnded::Outcome::kCommitted:
      return pb::AttemptStatus::WON;
    case AttemptEnded::Outcome::kFailed:
      return pb::AttemptStatus::FAILED;
    case AttemptEnded::Outcome::kLost:
      return pb::AttemptStatus::LOST;
    case AttemptEnded::Outcome::kUnneeded:
      break;
  }
  return pb::AttemptStatus::UNNEEDED;
}

}  // namespace

Timeline::Timeline(const std::vector<pb::AttemptStatus>& stored) {
  for (const pb::AttemptStatus& attempt : stored) {
    Add(attempt);
    if (attempt.had_slot()) UpdateStageOnSlotGrant(attempt);
    if (attempt.outcome() != pb::AttemptStatus::RUNNING) UpdateStageOnAttemptEnd(attempt);
  }
}

const pb::AttemptStatus& Timeline::StartAttempt(const AttemptInfo& attempt,
                                                const std::string& host) {
  const AttemptCounts& task = tasks_[attempt.task];
  pb::AttemptStatus status;
  status.set_attempt(attempt.id);
  status.set_stage(attempt.task.stage);
  status.set_task(attempt.task.index);
  status.set_number(task.started + 1);
  status.set_worker(attempt.worker);
  status.set_host(host);
  status.set_started_unix_ms(GetUnixMilliseconds());
  status.set_is_speculative(task.live > 0);
  return Add(std::move(status));
}

const pb::AttemptStatus& Timeline::RecordSlotGrant(AttemptId attempt) {
  pb::AttemptStatus& status = attempts_[live_.at(attempt)];
  status.set_started_unix_ms(GetUnixMilliseconds());
  status.set_had_slot(true);
  UpdateStageOnSlotGrant(status);
  return status;
}

void Timeline::UpdateProgress(AttemptId attempt, const pb::Progress& progress) {
  *attempts_[live_.at(attempt)].mutable_progress() = progress;
}

const pb::AttemptStatus& Timeline::EndAttempt(AttemptId attempt, AttemptEnded::Outcome outcome,
                                              const std::string& cause) {
  pb::AttemptStatus& status = attempts_[live_.at(attempt)];
  status.set_ended_unix_ms(GetUnixMilliseconds());
  status.set_outcome(ToProtoOutcome(outcome));
  status.set_cause(TruncateText(cause, kMaxCauseLength));
  UpdateStageOnAttemptEnd(status);
  return status;
}

const pb::AttemptStatus* Timeline::MarkDiscarded(AttemptId attempt) {
  const pb::AttemptStatus* const found = Find(attempt);
  if (found != nullptr) const_cast<pb::AttemptStatus*>(found)->set_is_discarded(true);
  return found;
}

const pb::AttemptStatus* Timeline::Find(AttemptId attempt) const {
  const auto found = std::ranges::lower_bound(attempts_, attempt, {}, &pb::AttemptStatus::attempt);
  return found != attempts_.end() && found->attempt() == attempt ? &*found : nullptr;
}

pb::StageStatus Timeline::GetStageStatus(uint32_t stage) const {
  const auto found = stages_.find(stage);
  if (found == stages_.end()) return {};
  pb::StageStatus status = found->second;
  for (const pb::AttemptStatus* attempt : ListRunningAttempts()) {
    if (attempt->stage() == stage && !attempt->is_speculative()) {
      status.set_bytes_done(status.bytes_done() + attempt->progress().bytes());
    }
  }
  return status;
}

std::vector<const pb::AttemptStatus*> Timeline::ListRunningAttempts() const {
  std::vector<const pb::AttemptStatus*> running;
  running.reserve(live_.size());
  for (const auto& [id, index] : live_) running.push_back(&attempts_[index]);
  return running;
}

pb::AttemptStatus& Timeline::Add(pb::AttemptStatus attempt) {
  AttemptCounts& task = tasks_[{attempt.stage(), attempt.task()}];
  ++task.started;
  ++task.live;
  live_[attempt.attempt()] = attempts_.size();
  pb::StageStatus& stage = stages_[attempt.stage()];
  stage.set_attempts(stage.attempts() + 1);
  return attempts_.emplace_back(std::move(attempt));
}

void Timeline::UpdateStageOnSlotGrant(const pb::AttemptStatus& attempt) {
  pb::StageStatus& stage = stages_[attempt.stage()];
  if (stage.started_unix_ms() == 0 || attempt.started_unix_ms() < stage.started_unix_ms())
    stage.set_started_unix_ms(attempt.started_unix_ms());
}

void Timeline::UpdateStageOnAttemptEnd(const pb::AttemptStatus& attempt) {
  live_.erase(attempt.attempt());
  --tasks_[{attempt.stage(), attempt.task()}].live;
  pb::StageStatus& stage = stages_[attempt.stage()];
  switch (attempt.outcome()) {
    case pb::AttemptStatus::WON:
      return stage.set_ended_unix_ms(std::max(stage.ended_unix_ms(), attempt.ended_unix_ms()));
    case pb::AttemptStatus::FAILED:
      return stage.set_failed_attempts(stage.failed_attempts() + 1);
    case pb::AttemptStatus::LOST:
      return stage.set_lost_attempts(stage.lost_attempts() + 1);
    default:
      return;
  }
}

}  // namespace faro::coordinator
