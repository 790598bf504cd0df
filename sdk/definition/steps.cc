// Implements the declarations that a multi-step job makes before it calls Run.

#include "faro/steps.h"

#include <fmt/core.h>

#include <algorithm>

#include "sdk/definition/job_definition.h"

namespace faro {
namespace {

constexpr size_t kMaxTotals = 100;
constexpr size_t kMaxTotalNameSize = 100;

}  // namespace

void Total::Add(double amount) const { state_->added.Add(amount); }

double Total::value() const { return state_->upstream_sum; }

Total Steps::Total(std::string_view name) {
  auto& totals = definition().totals;
  const auto [entry, is_new] = totals.try_emplace(std::string(name));
  if (is_new) internal::CheckNotInTask(definition(), "the total " + QuoteText(name));
  if (totals.size() > kMaxTotals || name.size() > kMaxTotalNameSize) {
    definition().declaration_error =
        fmt::format("a job may have at most {} totals, with names of up to {} bytes", kMaxTotals,
                    kMaxTotalNameSize);
  }
  return faro::Total(entry->second);
}

uint32_t Steps::AddStep(internal::Step::Kind kind, std::string name,
                        std::vector<uint32_t> sources) {
  internal::CheckNotInTask(definition(), "its steps");
  definition().steps.push_back(
      {.kind = kind, .name = std::move(name), .sources = std::move(sources)});
  return definition().steps.size() - 1;
}

uint32_t Steps::StartLoop(uint32_t start, Loop loop) {
  const uint32_t step_index = AddStep(internal::Step::Kind::kLoop, "", {start});
  internal::Step& step = GetStep(step_index);
  step.rounds = loop.rounds;
  step.checkpoint_every = loop.checkpoint_every;
  step.requires_condition = loop.until && !loop.accept_round_limit;
  step.until = std::move(loop.until);
  return step_index;
}

void Steps::EndLoop(uint32_t loop, uint32_t last_step) {
  const uint32_t newest_step = definition().steps.size() - 1;
  // The planner rejects a nested loop with a specific error, and also a loop whose `last_step` is
  // 0.
  if (last_step == newest_step || GetStep(last_step).last_step == newest_step)
    GetStep(loop).last_step = newest_step;
}

internal::Step& Steps::GetStep(uint32_t step_index) { return definition().steps.at(step_index); }

}  // namespace faro
