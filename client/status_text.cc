#include "client/status_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/base/text.h"
#include "common/status/json.h"
#include "common/status/status_format.h"

namespace faro::client {
namespace {

using Row = std::vector<std::string>;

std::string FormatTable(std::vector<Row> rows) {
  for (Row& row : rows) std::ranges::transform(row, row.begin(), EscapeToSingleLine);
  std::vector<size_t> widths(rows.front().size());
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows) {
    for (size_t i = 0; i + 1 < row.size(); ++i) text += fmt::format("{:{}}  ", row[i], widths[i]);
    if (row.back().empty()) text.erase(text.find_last_not_of(' ') + 1);
    text += row.back() + "\n";
  }
  return text;
}

std::string FormatTaskCount(const pb::TaskCount& count) {
  return fmt::format("{}/{}", count.done(), count.total());
}

// The summary shows these counters in its own rows, or omits them; `faro status` lists them all.
bool IsBuiltInCounter(std::string_view counter) {
  constexpr std::array kNames = {"combine_input_records", "combine_output_records",
                                 "map_input_records",     "map_merge_passes",
                                 "map_output_bytes",      "map_output_records",
                                 "map_output_text_bytes", "output_bytes",
                                 "output_records",        "reduce_input_groups",
                                 "reduce_input_records",  "reduce_merge_passes",
                                 "shuffle_fetched_bytes", "spills"};
  return std::ranges::contains(kNames, counter);
}

std::string FormatRecordCount(const pb::JobStatus& job, std::string_view counter, uint64_t bytes) {
  const int64_t count = GetCounterValue(job, counter);
  return fmt::format("{} record{}, {}", FormatCount(count), count == 1 ? "" : "s",
                     FormatSize(bytes));
}

std::string FormatRetrySummary(const pb::JobStatus& job) {
  int64_t retry_count = job.attempts();
  for (const pb::StageStatus& stage : job.stages()) retry_count -= stage.tasks().total();
  return retry_count <= 0
             ? "0"
             : fmt::format("{} ({} after a failure)", retry_count, job.failed_attempts());
}

void AddTotals(const pb::JobStatus& job, std::vector<Row>& rows) {
  for (const pb::TotalStatus& total : job.totals())
    rows.push_back({"  " + total.name(), fmt::format("{}", total.value())});
}

std::string FormatAdvice(const pb::JobStatus& job) {
  std::string text;
  for (const std::string& advice : job.advice())
    text += "advice: " + EscapeForTerminal(advice) + "\n";
  return text;
}

std::string FormatTaskName(const pb::JobStatus& job, const pb::AttemptStatus& attempt) {
  const auto stage = static_cast<int>(attempt.stage());
  return fmt::format("{} {}{}", stage < job.stages_size() ? job.stages(stage).name() : "task",
                     attempt.task(),
                     attempt.round() > 0 ? fmt::format(" of round {}", attempt.round()) : "");
}

std::string FormatAttemptState(const pb::AttemptStatus& attempt) {
  if (attempt.outcome() == pb::AttemptStatus::RUNNING && !attempt.had_slot()) return "fetching";
  return GetEnumName(attempt.outcome());
}

std::string FormatReadProgress(const pb::Progress& progress) {
  if (progress.total_bytes() == 0) return "-";
  return fmt::format("{}% of {}", 100 * progress.bytes() / progress.total_bytes(),
                     FormatSize(progress.total_bytes()));
}

std::string FormatCurrentKey(const pb::Progress& progress) {
  if (!progress.has_current_group()) return "-";
  const pb::Group& group = progress.current_group();
  return fmt::format("{} ({} read)", QuoteText(group.name()),
                     FormatCount(static_cast<int64_t>(group.records())));
}

}  // namespace

std::string ToText(const pb::JobStatus& job) {
  std::vector<Row> rows = {
      {"job", job.id() + " (" + job.name() + ")"},
      {"state", GetEnumName(job.state())},
      {"input", FormatQuantity(job.input_files(), "file") + ", " + FormatSize(job.input_bytes())},
      {"output", job.output()},
      {"maps", FormatTaskCount(job.maps())},
      {"reduces", FormatTaskCount(job.reduces())},
      {"attempts",
       fmt::format("{} ({} failed{})", job.attempts(), job.failed_attempts(),
                   job.lost_attempts() > 0 ? fmt::format(", {} lost", job.lost_attempts()) : "")}};
  if (!job.waiting().empty()) rows.insert(rows.begin() + 2, {"waiting", job.waiting()});
  if (!job.user().empty()) rows.insert(rows.begin() + 1, {"user", job.user()});
  for (const pb::Counter& counter : job.counters()) {
    rows.push_back({"  " + counter.name(), std::to_string(counter.value())});
  }
  AddTotals(job, rows);
  for (const pb::StageStatus& stage : job.stages()) {
    if (stage.kind() != pb::Stage::STEPS) continue;
    const std::string round = stage.rounds() > 0 ? ", " + FormatRound(stage) : "";
    rows.push_back(
        {"step", fmt::format("{} {}{}", stage.name(), FormatTaskCount(stage.tasks()), round)});
  }
  for (const std::string& text : job.task_statuses()) rows.push_back({"task", text});
  return FormatTable(rows) + FormatAdvice(job) +
         (job.error().empty() ? "" : "error: " + EscapeForTerminal(job.error()) + "\n");
}

std::string ToText(const pb::JobList& list) {
  std::vector<Row> rows = {{"ID", "STATE", "MAPS", "REDUCES", "SUBMITTED", "USER", "NAME"}};
  for (const pb::JobStatus& job : list.jobs()) {
    rows.push_back({job.id(), GetEnumName(job.state()), FormatTaskCount(job.maps()),
                    FormatTaskCount(job.reduces()), FormatTimestamp(job.submitted_unix_ms()),
                    job.user().empty() ? "-" : job.user(), job.name()});
  }
  return FormatTable(rows);
}

std::string ToText(const pb::WorkerList& list) {
  std::vector<Row> rows = {{"ID", "STATE", "BUSY", "HOST", "ADDRESS"}};
  for (const auto* workers : {&list.workers(), &list.removed()}) {
    for (const pb::WorkerStatus& worker : *workers) {
      rows.push_back({worker.id(), worker.state(),
                      fmt::format("{}/{}", worker.busy_slots(), worker.slots()), worker.host(),
                      worker.address()});
    }
  }
  return FormatTable(rows);
}

std::string ToText(const pb::AttemptRecord& record) {
  const std::string& log = record.log();
  return EscapeForTerminal(fmt::format("{}\n{}{}", FormatLogHeading(record), log,
                                       log.empty() || log.ends_with('\n') ? "" : "\n"));
}

std::string FormatLogHeading(const pb::AttemptRecord& record) {
  // Records from before journal format 3 have only the id.
  const uint64_t number = record.number() != 0 ? record.number() : record.attempt();
  return fmt::format("== attempt {} of {} on {}{}{}{}", number, record.task(), record.host(),
                     record.is_running() ? ", running" : "", record.error().empty() ? "" : ": ",
                     record.error());
}

std::string FormatTaskTable(const pb::JobStatus& job, const pb::JobDetail& detail) {
  if (detail.attempts().empty()) return "No task is running, and none has failed.\n";
  std::vector<Row> rows = {{"TASK", "TRY", "STATE", "WORKER", "TIME", "READ", "KEY", "NOTE"}};
  for (const pb::AttemptStatus& attempt : detail.attempts()) {
    const pb::Progress& progress = attempt.progress();
    const int64_t end =
        attempt.ended_unix_ms() != 0 ? attempt.ended_unix_ms() : job.as_of_unix_ms();
    const std::string cause = attempt.cause().substr(0, attempt.cause().find('\n'));
    const auto host = detail.hosts().find(attempt.worker());
    rows.push_back({FormatTaskName(job, attempt), std::to_string(attempt.number()),
                    FormatAttemptState(attempt),
                    fmt::format("{} ({})", host == detail.hosts().end() ? "?" : host->second,
                                attempt.worker()),
                    FormatTime(end - attempt.started_unix_ms()), FormatReadProgress(progress),
                    FormatCurrentKey(progress), cause.empty() ? progress.status() : cause});
  }
  return FormatTable(rows);
}

std::string FormatJobSummary(const pb::JobStatus& job) {
  std::vector<Row> rows = {
      {"  input", FormatRecordCount(job, "map_input_records", job.input_bytes())},
      {"  output", FormatRecordCount(job, "output_records", job.output_bytes())}};
  for (const pb::StageStatus& stage : job.stages()) {
    std::string text = fmt::format("{}, {}", FormatTime(ComputeStageDurationMs(stage, job)),
                                   FormatQuantity(stage.tasks().total(), "task"));
    if (stage.rounds() > 0) text += " in " + FormatQuantity(stage.rounds(), "round");
    rows.push_back({"  " + stage.name(), text});
  }
  rows.push_back({"  spills", FormatCount(GetCounterValue(job, "spills"))});
  rows.push_back({"  retries", FormatRetrySummary(job)});
  for (const pb::Counter& counter : job.counters()) {
    // A streaming job's counters are printed separately, in Hadoop's format.
    if (job.is_streaming() || IsBuiltInCounter(counter.name()) || counter.value() == 0) continue;
    rows.push_back({"  " + counter.name(), std::to_string(counter.value())});
  }
  AddTotals(job, rows);
  return fmt::format("{} succeeded in {}\n{}{}", job.id(),
                     FormatTime(job.ended_unix_ms() - job.submitted_unix_ms()), FormatTable(rows),
                     FormatAdvice(job));
}

std::string FormatInputSummary(const pb::JobStatus& job) {
  return fmt::format("{} reads {}, {}", job.id(), FormatQuantity(job.input_files(), "file"),
                     FormatSize(job.input_bytes()));
}

}  // namespace faro::client
