#pragma once

#include <fmt/format.h>

#include <array>
#include <map>
#include <string>

#include "coordinator/core/events.h"

namespace faro::coordinator {

// Formats actions in the syntax of the scenario scripts.
struct ActionFormatter {
  const std::map<JobId, StageGraph>& graphs;

  const std::string& GetStageName(const JobId& job, StageId stage) const {
    return graphs.at(job).stages[stage].name;
  }

  std::string operator()(const StartAttempt& action) const {
    const AttemptInfo& attempt = action.attempt;
    return fmt::format("start {}: {} {} {} on {}", attempt.id, attempt.job,
                       GetStageName(attempt.job, attempt.task.stage), attempt.task.index,
                       attempt.worker);
  }
  std::string operator()(const GrantSlot& action) const {
    return fmt::format("slot for {}", action.attempt.id);
  }
  std::string operator()(const AttemptAdopted& action) const {
    return fmt::format("{} goes on{}", action.attempt.id, action.has_slot ? "" : " fetching");
  }
  std::string operator()(const RunsLost& action) const {
    return fmt::format("{} has lost its runs", action.committed_attempt.id);
  }
  std::string operator()(const AttemptEnded& action) const {
    constexpr std::array kOutcomes = {"won", "failed", "lost", "unneeded"};
    return fmt::format("{} {}{}{}", action.attempt.id,
                       kOutcomes.at(static_cast<int>(action.outcome)),
                       action.cause.empty() ? "" : ": ", action.cause);
  }
  std::string operator()(const StageReopened& action) const {
    return fmt::format("{} reopens its {}s", action.job, GetStageName(action.job, action.stage));
  }
  std::string operator()(const RunsReleased& action) const {
    return fmt::format("{} releases {}", action.worker, fmt::join(action.outputs, " "));
  }
  std::string operator()(const CheckpointReleased& action) const {
    return fmt::format("{} releases the checkpoint of its {}s", action.job,
                       GetStageName(action.job, action.stage));
  }
  std::string operator()(const JobCompleted& action) const { return action.job + " completed"; }
  std::string operator()(const JobFailed& action) const {
    return fmt::format("{} failed after {} tries: {}", action.attempt.job, action.attempt_count,
                       action.cause);
  }
  std::string operator()(const WorkerRemoved& action) const {
    return action.worker + (action.drained ? " has drained" : " is dead");
  }
};

}  // namespace faro::coordinator
