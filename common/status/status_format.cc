#include "common/status/status_format.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

namespace faro {

std::string GetEnumName(pb::JobStatus::State state) {
  return absl::AsciiStrToLower(pb::JobStatus::State_Name(state));
}

std::string GetEnumName(pb::AttemptStatus::Outcome outcome) {
  return absl::AsciiStrToLower(pb::AttemptStatus::Outcome_Name(outcome));
}

int64_t GetCounterValue(const pb::JobStatus& job, std::string_view name) {
  const auto found = std::ranges::find(job.counters(), name, &pb::Counter::name);
  return found == job.counters().end() ? 0 : found->value();
}

int64_t ComputeStageDurationMs(const pb::StageStatus& stage, const pb::JobStatus& job) {
  if (stage.rounds() > 0) return stage.ms_in_rounds();
  if (stage.started_unix_ms() == 0) return 0;
  const int64_t end =
      stage.tasks().done() == stage.tasks().total() ? stage.ended_unix_ms() : job.as_of_unix_ms();
  return std::max<int64_t>(0, end - stage.started_unix_ms());
}

std::string FormatRound(const pb::StageStatus& stage) {
  return fmt::format("round {} of {}", stage.round(), stage.rounds());
}

std::string FormatCount(int64_t count) {
  std::string text = std::to_string(count);
  for (auto position = std::ssize(text) - 3; position > (count < 0 ? 1 : 0); position -= 3)
    text.insert(position, 1, ',');
  return text;
}

std::string FormatTime(int64_t milliseconds) {
  const int64_t seconds = (milliseconds + 500) / 1000;
  if (seconds < 10) return fmt::format("{:.2f} s", static_cast<double>(milliseconds) / 1000);
  if (seconds < 60) return fmt::format("{} s", seconds);
  if (seconds < 3600) return fmt::format("{} min {} s", seconds / 60, seconds % 60);
  return fmt::format("{} h {} min", seconds / 3600, seconds / 60 % 60);
}

}  // namespace faro
