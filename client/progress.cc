#include "client/progress.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/console.h"
#include "common/base/text.h"
#include "common/status/status_format.h"

namespace faro::client {
namespace {

using namespace std::chrono_literals;

bool IsDone(const pb::StageStatus& stage) { return stage.tasks().done() == stage.tasks().total(); }

double ComputeFractionDone(const pb::StageStatus& stage) {
  if (IsDone(stage)) return 1;
  // For a step in a loop, the input size of the later rounds is not known yet.
  const double fraction =
      stage.bytes_total() > 0 && stage.rounds() == 0
          ? static_cast<double>(stage.bytes_done()) / static_cast<double>(stage.bytes_total())
          : static_cast<double>(stage.tasks().done()) / stage.tasks().total();
  return std::min(fraction, 0.99);
}

// Returns text such as "3/8  1.2 GiB of 3.0 GiB  240.0 MiB/s  8 s left".
std::string FormatStageStatistics(const pb::StageStatus& stage, const pb::JobStatus& job) {
  const int64_t duration_ms = ComputeStageDurationMs(stage, job);
  const double fraction = ComputeFractionDone(stage);
  std::string text = fmt::format("{}/{}", stage.tasks().done(), stage.tasks().total());
  if (stage.rounds() > 0) text = FormatRound(stage);
  if (stage.started_unix_ms() == 0) return IsDone(stage) ? text : text + "  waiting";
  if (stage.bytes_total() > 0) {
    text += "  " + FormatSize(stage.bytes_done());
    if (!IsDone(stage) && stage.rounds() == 0) text += " of " + FormatSize(stage.bytes_total());
    if (duration_ms > 0)
      text += fmt::format("  {}/s", FormatSize(stage.bytes_done() * 1000 / duration_ms));
  }
  if (IsDone(stage)) return text + "  in " + FormatTime(duration_ms);
  if (fraction == 0) return text;
  // A step's later rounds also wait for the other steps of its loop.
  const int64_t elapsed_ms = job.as_of_unix_ms() - stage.started_unix_ms();
  const auto remaining_ms =
      static_cast<int64_t>(static_cast<double>(elapsed_ms) * (1 - fraction) / fraction);
  return text + fmt::format("  {} left", remaining_ms < 9000
                                             ? fmt::format("{} s", remaining_ms / 1000 + 1)
                                             : FormatTime(std::max<int64_t>(remaining_ms, 10'000)));
}

std::string FormatLiveLine(const pb::StageStatus& stage, const pb::JobStatus& job) {
  size_t name_width = 6;
  for (const pb::StageStatus& other : job.stages())
    name_width = std::max(name_width, other.name().size());
  constexpr int kBarWidth = 10;
  const double fraction = ComputeFractionDone(stage);
  return fmt::format("{:<{}} [{:<{}}] {:3}%  {}", stage.name(), name_width,
                     std::string(static_cast<size_t>(fraction * kBarWidth), '#'), kBarWidth,
                     static_cast<int>(100 * fraction), FormatStageStatistics(stage, job));
}

}  // namespace

Progress::~Progress() { ShowLiveLines({}); }

std::chrono::milliseconds Progress::GetUpdateInterval() { return SupportsLiveLines() ? 200ms : 1s; }

void Progress::Show(const pb::JobStatus& job) {
  if (SupportsLiveLines()) {
    std::vector<std::string> lines;
    for (const pb::StageStatus& stage : job.stages()) lines.push_back(FormatLiveLine(stage, job));
    if (std::ranges::all_of(job.stages(), IsDone)) lines.emplace_back("publishing the output");
    return ShowLiveLines(lines);
  }
  const auto now = std::chrono::steady_clock::now();
  if (now < next_line_time_) return;
  line_interval_ = std::min<std::chrono::seconds>(line_interval_ * 3, 1min);
  next_line_time_ = now + line_interval_;
  const auto stage = std::ranges::find_if_not(job.stages(), IsDone);
  PrintNote(stage == job.stages().end()
                ? "publishing the output"
                : fmt::format("{} {}%  {}", stage->name(),
                              static_cast<int>(100 * ComputeFractionDone(*stage)),
                              FormatStageStatistics(*stage, job)));
}

}  // namespace faro::client
