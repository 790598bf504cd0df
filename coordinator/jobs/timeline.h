#pragma once

#include <map>
#include <vector>

#include "coordinator/core/events.h"
#include "proto/cluster.pb.h"

namespace faro::coordinator {

// The worker, times and outcome of each attempt of a job. The methods that return an attempt return
// its updated status, for the journal.
class Timeline {
 public:
  // Restores the attempts in `stored`, which come from the journal, sorted by id.
  explicit Timeline(const std::vector<pb::AttemptStatus>& stored);

  const pb::AttemptStatus& StartAttempt(const AttemptInfo& attempt, const std::string& host);
  // Resets the attempt's start time to now.
  const pb::AttemptStatus& RecordSlotGrant(AttemptId attempt);
  void UpdateProgress(AttemptId attempt, const pb::Progress& progress);
  const pb::AttemptStatus& EndAttempt(AttemptId attempt, AttemptEnded::Outcome outcome,
                                      const std::string& cause);
  // Marks a committed attempt whose output is no longer valid. Returns null if `attempt` predates
  // the timeline.
  const pb::AttemptStatus* MarkDiscarded(AttemptId attempt);

  // Returns null if `attempt` predates the timeline.
  const pb::AttemptStatus* Find(AttemptId attempt) const;
  // A stage's times and attempts, and the bytes that its running tasks have read.
  pb::StageStatus GetStageStatus(uint32_t stage) const;
  std::vector<const pb::AttemptStatus*> ListRunningAttempts() const;
  const std::vector<pb::AttemptStatus>& attempts() const { return attempts_; }

 private:
  struct AttemptCounts {
    uint32_t started = 0;
    uint32_t live = 0;
  };

  pb::AttemptStatus& Add(pb::AttemptStatus attempt);
  // These two update the stage's statistics.
  void UpdateStageOnSlotGrant(const pb::AttemptStatus& attempt);
  void UpdateStageOnAttemptEnd(const pb::AttemptStatus& attempt);

  std::vector<pb::AttemptStatus> attempts_;  // Sorted by attempt id.
  std::map<AttemptId, size_t> live_;         // Each live attempt's index in `attempts_`.
  std::map<TaskId, AttemptCounts> tasks_;
  std::map<StageId, pb::StageStatus> stages_;
};

}  // namespace faro::coordinator
