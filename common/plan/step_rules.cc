#include "common/plan/step_rules.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <set>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/output/staging.h"

namespace faro {
namespace {

constexpr int kMaxSteps = 100;
constexpr size_t kMaxStepNameLength = 40;
constexpr uint32_t kMaxRounds = 1000;
constexpr uint64_t kMaxStagesInLoops = 10'000;
constexpr uint64_t kMaxTasksInLoops = 250'000;

template <class... Values>
Error MakeStepError(fmt::format_string<Values...> format, Values&&... values) {
  return {ErrorKind::kBadInput, format, std::forward<Values>(values)...};
}

// Returns the index of the loop that contains `step`, or nullopt.
std::optional<int> FindEnclosingLoop(const StepList& steps, int step) {
  for (int loop = 0; loop < step; ++loop) {
    if (steps[loop].kind() == pb::Step::LOOP && std::cmp_less_equal(step, steps[loop].last_step()))
      return loop;
  }
  return std::nullopt;
}

void CheckStepNames(const StepList& steps) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == ' ' || c == '-' || c == '_';
  };
  // These names are reserved for the stages of a job that reads CSV.
  std::set<std::string> used_names = {"survey", "plan"};
  for (const pb::Step& step : steps) {
    if (step.kind() == pb::Step::LOOP) continue;
    const std::string& name = step.name();
    if (name.empty() || name.size() > kMaxStepNameLength ||
        !std::ranges::all_of(name, is_allowed)) {
      throw MakeStepError(
          "invalid step name {}; expected 1 to {} ASCII letters, digits, spaces, - and _",
          QuoteText(name), kMaxStepNameLength);
    }
    if (!used_names.insert(name).second)
      throw MakeStepError("the step name {} is taken; step names must be unique", QuoteText(name));
  }
}

void CheckLoop(const StepList& steps, int step_index) {
  const pb::Step& loop = steps[step_index];
  if (loop.rounds() < 1 || loop.rounds() > kMaxRounds)
    throw MakeStepError("a loop must have from 1 to {} rounds, but has {}", kMaxRounds,
                        loop.rounds());
  if (loop.sources_size() != 1 || std::cmp_less_equal(loop.last_step(), step_index) ||
      std::cmp_greater_equal(loop.last_step(), steps.size())) {
    throw MakeStepError("a loop's function must add a step, and return the last one that it adds");
  }
  bool reads_previous_round = false;
  for (int step = step_index + 1; std::cmp_less_equal(step, loop.last_step()); ++step) {
    if (steps[step].kind() == pb::Step::LOOP)
      throw MakeStepError("a loop cannot be inside another");
    reads_previous_round |= std::ranges::count(steps[step].sources(), step_index) > 0;
    if (steps[step].kind() == pb::Step::MAP || steps[step].kind() == pb::Step::WRITE) {
      throw MakeStepError(
          "the step {} reads the input or writes the output, so it cannot be in a loop",
          QuoteText(steps[step].name()));
    }
  }
  if (!reads_previous_round)
    throw MakeStepError("no step of the loop reads the records of the round before");
}

void CheckSources(const StepList& steps, int step_index) {
  const pb::Step& step = steps[step_index];
  if (step.sources().empty() != (step.kind() == pb::Step::MAP) || step.sources_size() > kMaxSteps)
    throw MakeStepError("the step {} has an invalid number of sources: {}", QuoteText(step.name()),
                        step.sources_size());
  for (const uint32_t source : step.sources()) {
    if (std::cmp_greater_equal(source, step_index))
      throw MakeStepError("the step {} reads step index {}, which does not precede it",
                          QuoteText(step.name()), source);
    const std::optional<int> loop = FindEnclosingLoop(steps, static_cast<int>(source));
    if (loop && loop != FindEnclosingLoop(steps, step_index)) {
      throw MakeStepError("the step {} is in a loop; outside it, read what Repeat returns",
                          QuoteText(steps[static_cast<int>(source)].name()));
    }
  }
}

void CheckLoopLimits(const StepList& steps, uint32_t partitions) {
  uint64_t stages = 0;
  for (int step_index = 0; step_index < steps.size(); ++step_index) {
    if (const std::optional<int> loop = FindEnclosingLoop(steps, step_index))
      stages += steps[*loop].rounds();
  }
  if (stages > kMaxStagesInLoops) {
    throw MakeStepError("the job's loops would run {} steps, and the limit is {}; use fewer rounds",
                        stages, kMaxStagesInLoops);
  }
  if (stages * partitions > kMaxTasksInLoops) {
    throw MakeStepError(
        "the job's loops would run {} tasks, and the limit is {}; use fewer rounds or "
        "--reducers",
        stages * partitions, kMaxTasksInLoops);
  }
}

// Marks the steps in `unvisited` and all steps that they depend on. A loop depends on its last
// step.
std::vector<bool> MarkStepsAndAncestors(const StepList& steps, std::vector<uint32_t> unvisited) {
  std::vector<bool> reached(steps.size());
  while (!unvisited.empty()) {
    const uint32_t step_index = unvisited.back();
    unvisited.pop_back();
    if (reached[step_index]) continue;
    reached[step_index] = true;
    const pb::Step& step = steps[static_cast<int>(step_index)];
    unvisited.insert(unvisited.end(), step.sources().begin(), step.sources().end());
    if (step.kind() == pb::Step::LOOP) unvisited.push_back(step.last_step());
  }
  return reached;
}

}  // namespace

void CheckSteps(const StepList& steps, uint32_t partitions) {
  if (steps.size() > kMaxSteps)
    throw MakeStepError("a job may have at most {} steps, but has {}", kMaxSteps, steps.size());
  CheckStepNames(steps);
  for (int step_index = 0; step_index < steps.size(); ++step_index) {
    if (!pb::Step::Kind_IsValid(steps[step_index].kind()))
      throw MakeStepError("this coordinator does not support step kind {}",
                          static_cast<int>(steps[step_index].kind()));
    if (steps[step_index].kind() == pb::Step::LOOP) CheckLoop(steps, step_index);
    CheckSources(steps, step_index);
  }
  if (std::ranges::count(steps, pb::Step::WRITE, &pb::Step::kind) != 1 ||
      steps.rbegin()->kind() != pb::Step::WRITE) {
    throw MakeStepError("a job of steps must have one Write, as its last step");
  }
  const std::vector<bool> used =
      MarkStepsAndAncestors(steps, {static_cast<uint32_t>(steps.size() - 1)});
  // Searches from the end, since the ancestors of an unused step are unused only because of it.
  for (int step_index = steps.size(); step_index-- > 0;) {
    if (!used[step_index])
      throw MakeStepError("nothing reads the records of the step {}",
                          QuoteText(steps[step_index].name()));
  }
  CheckLoopLimits(steps, partitions);
}

std::vector<bool> SelectStepsToCheckpoint(const StepList& steps) {
  std::vector<bool> needs_checkpoint(steps.size());
  for (int loop = 0; loop < steps.size(); ++loop) {
    if (!IsCheckpointedLoop(steps[loop])) continue;
    std::vector<bool> is_before = MarkStepsAndAncestors(steps, {static_cast<uint32_t>(loop)});
    std::fill(is_before.begin() + loop, is_before.end(), false);
    // Only the first round reads the loop's own source, and a round's checkpoint soon replaces it.
    for (int reader = 0; reader < steps.size(); ++reader) {
      if (is_before[reader] || reader == loop) continue;
      for (const uint32_t source : steps[reader].sources()) {
        if (is_before[source]) needs_checkpoint[source] = true;
      }
    }
  }
  return needs_checkpoint;
}

}  // namespace faro
