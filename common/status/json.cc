#include "common/status/json.h"

#include <absl/time/time.h>

#include <nlohmann/json.hpp>

#include "common/status/status_format.h"

namespace faro {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kReportVersion = 1;
constexpr int kCompact = -1;

std::string SerializeJson(const Json& json, int indent = 2) {
  // Names and paths need not be UTF-8.
  return json.dump(indent, ' ', true, Json::error_handler_t::replace) + "\n";
}

Json ToJsonArray(const auto& items, const auto& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

Json ToJsonArray(const auto& items) { return ToJsonArray(items, std::identity()); }

double ToSeconds(int64_t milliseconds) { return static_cast<double>(milliseconds) / 1000; }

Json TaskCountToJson(const pb::TaskCount& count) {
  return {{"done", count.done()}, {"total", count.total()}};
}

Json JobToJson(const pb::JobStatus& job) {
  const auto stage_to_json = [&](const pb::StageStatus& stage) {
    Json json = {{"name", stage.name()},
                 {"tasks", TaskCountToJson(stage.tasks())},
                 {"bytes_done", stage.bytes_done()},
                 {"bytes_total", stage.bytes_total()},
                 {"seconds", ToSeconds(ComputeStageDurationMs(stage, job))},
                 {"attempts", stage.attempts()},
                 {"failed_attempts", stage.failed_attempts()},
                 {"lost_attempts", stage.lost_attempts()}};
    if (stage.rounds() > 0) {
      json["round"] = stage.round();
      json["rounds"] = stage.rounds();
    }
    return json;
  };
  Json::object_t counters;  // emplace_back avoids a linear search of the earlier names.
  for (const pb::Counter& counter : job.counters())
    counters.emplace_back(counter.name(), counter.value());
  Json::object_t totals;
  for (const pb::TotalStatus& total : job.totals())
    totals.emplace_back(total.name(), total.value());
  return {{"id", job.id()},
          {"name", job.name()},
          {"state", GetEnumName(job.state())},
          {"waiting", job.waiting().empty() ? Json() : Json(job.waiting())},
          {"user", job.user()},
          {"priority", job.priority()},
          {"max_slots", job.max_slots() == 0 ? Json() : Json(job.max_slots())},
          {"input", job.input()},
          {"error", job.error().empty() ? Json() : Json(job.error())},
          {"output", job.output()},
          {"input_files", job.input_files()},
          {"input_bytes", job.input_bytes()},
          {"output_bytes", job.output_bytes()},
          {"maps", TaskCountToJson(job.maps())},
          {"reduces", TaskCountToJson(job.reduces())},
          {"stages", ToJsonArray(job.stages(), stage_to_json)},
          {"attempts", job.attempts()},
          {"failed_attempts", job.failed_attempts()},
          {"lost_attempts", job.lost_attempts()},
          {"submitted", FormatTimestamp(job.submitted_unix_ms())},
          {"ended", job.ended_unix_ms() == 0 ? Json() : Json(FormatTimestamp(job.ended_unix_ms()))},
          {"seconds", ToSeconds(job.as_of_unix_ms() - job.submitted_unix_ms())},
          {"task_statuses", ToJsonArray(job.task_statuses())},
          {"notes", ToJsonArray(job.notes())},
          {"advice", ToJsonArray(job.advice())},
          {"counters", counters},
          {"totals", totals}};
}

Json WorkerToJson(const pb::WorkerStatus& worker) {
  return {{"id", worker.id()},
          {"state", worker.state()},
          {"host", worker.host()},
          {"address", worker.address()},
          {"slots", worker.slots()},
          {"busy_slots", worker.busy_slots()},
          {"scratch_used", worker.scratch_used()},
          {"scratch_free", worker.scratch_free()},
          {"silent_seconds", ToSeconds(worker.heartbeat_age_ms())}};
}

Json GroupToJson(bool exists, const pb::Group& group) {
  if (!exists) return {};
  return {{"key", group.name()}, {"records", group.records()}};
}

Json AttemptToJson(const pb::JobStatus& job, const pb::AttemptStatus& attempt) {
  const auto to_relative_seconds = [&](int64_t unix_ms) {
    return unix_ms == 0 ? Json() : Json(ToSeconds(unix_ms - job.submitted_unix_ms()));
  };
  Json json = {{"attempt", attempt.attempt()},
               {"number", attempt.number()},
               {"stage", attempt.stage()},
               {"round", attempt.round()},
               {"task", attempt.task()},
               {"worker", attempt.worker()},
               {"start", to_relative_seconds(attempt.started_unix_ms())},
               {"end", to_relative_seconds(attempt.ended_unix_ms())},
               {"outcome", GetEnumName(attempt.outcome())},
               {"discarded", attempt.is_discarded()},
               {"speculative", attempt.is_speculative()},
               {"had_slot", attempt.had_slot()}};
  if (attempt.outcome() == pb::AttemptStatus::WON) return json;
  const pb::Progress& progress = attempt.progress();
  json["bytes_done"] = progress.bytes();
  json["bytes_total"] = progress.total_bytes();
  json["group"] = GroupToJson(progress.has_current_group(), progress.current_group());
  json["status"] = progress.status();
  json["cause"] = attempt.cause();
  return json;
}

Json LogToJson(const pb::AttemptRecord& record) {
  return {{"attempt", record.attempt()}, {"number", record.number()}, {"task", record.task()},
          {"host", record.host()},       {"error", record.error()},   {"log", record.log()}};
}

}  // namespace

std::string ToJson(const pb::JobStatus& job) { return SerializeJson(JobToJson(job)); }

std::string ToJson(const pb::JobList& list) {
  return SerializeJson(ToJsonArray(list.jobs(), JobToJson));
}

std::string ToJson(const pb::WorkerList& list) {
  Json workers = ToJsonArray(list.workers(), WorkerToJson);
  for (const pb::WorkerStatus& worker : list.removed()) workers.push_back(WorkerToJson(worker));
  return SerializeJson(workers);
}

std::string FormatClusterJson(const std::string& address) {
  return SerializeJson({{"coordinator", address}});
}

std::string ToJson(const pb::JobStatus& job, const pb::JobDetail& detail) {
  Json json = JobToJson(job);
  json["timeline"] = ToJsonArray(detail.attempts(), std::bind_front(AttemptToJson, std::cref(job)));
  json["hosts"] = Json::object();
  for (const auto& [worker, host] :
       std::map<std::string, std::string>(detail.hosts().begin(), detail.hosts().end()))
    json["hosts"][worker] = host;
  json["partition_bytes"] = ToJsonArray(detail.partition_bytes());
  json["largest_group"] = GroupToJson(detail.has_largest_group(), detail.largest_group());
  return SerializeJson(json, kCompact);
}

std::string ToJson(const std::vector<pb::AttemptRecord>& logs) {
  return SerializeJson(ToJsonArray(logs, LogToJson));
}

std::string ToReport(const pb::JobStatus& job) {
  Json report = {{"report_version", kReportVersion}};
  report.update(JobToJson(job));
  return SerializeJson(report);
}

std::string FormatTimestamp(int64_t unix_ms) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromUnixMillis(unix_ms),
                          absl::UTCTimeZone());
}

}  // namespace faro
