#include "coordinator/web/metrics.h"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/status/status_format.h"

namespace faro::coordinator {
namespace {

class Exposition {
 public:
  // Starts a metric family. Subsequent AddSample calls add to this family.
  void BeginFamily(std::string_view name, std::string_view help) {
    name_ = name;
    text += fmt::format("# HELP faro_{0} {1}\n# TYPE faro_{0} {2}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge");
  }

  void AddSample(std::initializer_list<std::pair<const char*, std::string>> labels, auto value) {
    std::string label_list;
    for (const auto& [label, label_value] : labels) {
      label_list +=
          fmt::format(R"({}{}="{}")", label_list.empty() ? "" : ",", label,
                      absl::StrReplaceAll(EscapeForTerminal(label_value),
                                          {{"\\", R"(\\)"}, {"\"", R"(\")"}, {"\n", R"(\n)"}}));
    }
    text += fmt::format("faro_{}{{{}}} {}\n", name_, label_list, value);
  }

  std::string text;

 private:
  std::string name_;
};

void AddJobMetrics(Exposition& out, const pb::JobList& list, EndedCounts ended_counts) {
  using Job = pb::JobStatus;
  out.BeginFamily("jobs", "Jobs that the coordinator remembers.");
  for (const auto state :
       {Job::QUEUED, Job::RUNNING, Job::SUCCEEDED, Job::FAILED, Job::CANCELLED}) {
    out.AddSample({{"state", GetEnumName(state)}},
                  std::ranges::count(list.jobs(), state, &Job::state));
  }
  out.BeginFamily("jobs_ended_total", "Jobs that have ended.");
  for (const auto state : {Job::SUCCEEDED, Job::FAILED, Job::CANCELLED})
    out.AddSample({{"state", GetEnumName(state)}}, ended_counts.jobs[state]);
  using Attempt = pb::AttemptStatus;
  out.BeginFamily("attempts_ended_total", "Attempts at tasks that have ended.");
  for (const auto outcome : {Attempt::WON, Attempt::FAILED, Attempt::LOST, Attempt::UNNEEDED}) {
    out.AddSample({{"outcome", GetEnumName(outcome)}}, ended_counts.attempts[outcome]);
  }
}

void AddStageMetrics(Exposition& out, const pb::JobList& list) {
  const auto add_family = [&](std::string_view name, std::string_view help, const auto& value) {
    out.BeginFamily(name, help);
    for (const pb::JobStatus& job : list.jobs()) {
      if (HasEnded(job)) continue;
      // Prometheus reserves the label "job".
      for (const pb::StageStatus& stage : job.stages())
        out.AddSample({{"job_id", job.id()}, {"stage", stage.name()}}, value(stage));
    }
  };
  add_family("stage_tasks", "Tasks in each stage of the unfinished jobs.",
             [](const auto& stage) { return stage.tasks().total(); });
  add_family("stage_finished_tasks", "Those of them that are done.",
             [](const auto& stage) { return stage.tasks().done(); });
  add_family("stage_input_bytes", "What each stage has to read.",
             [](const auto& stage) { return stage.bytes_total(); });
  add_family("stage_read_bytes", "What each stage has read.",
             [](const auto& stage) { return stage.bytes_done(); });
}

void AddWorkerMetrics(Exposition& out, const pb::WorkerList& list) {
  using Worker = pb::WorkerStatus;
  out.BeginFamily("workers", "Workers that are connected.");
  for (const std::string state : {"active", "draining", "set-aside"}) {
    out.AddSample({{"state", state}}, std::ranges::count(list.workers(), state, &Worker::state));
  }
  const auto add_family = [&](std::string_view name, std::string_view help, const auto& value) {
    out.BeginFamily(name, help);
    for (const Worker& worker : list.workers())
      out.AddSample({{"worker", worker.id()}, {"host", worker.host()}}, std::invoke(value, worker));
  };
  add_family("worker_slots", "Tasks that a worker can run at a time.", &Worker::slots);
  add_family("worker_busy_slots", "Tasks that a worker runs.", &Worker::busy_slots);
  add_family("worker_scratch_used_bytes", "The size of a worker's files.", &Worker::scratch_used);
  add_family("worker_scratch_free_bytes", "The room on a worker's scratch disk.",
             &Worker::scratch_free);
  add_family("worker_silent_seconds", "The time since a worker's last heartbeat.",
             [](const Worker& worker) { return worker.heartbeat_age_ms() / 1000.0; });
}

}  // namespace

std::string FormatMetrics(const pb::JobList& jobs, const pb::WorkerList& workers,
                          const EndedCounts& ended_counts) {
  Exposition out;
  AddJobMetrics(out, jobs, ended_counts);
  AddStageMetrics(out, jobs);
  AddWorkerMetrics(out, workers);
  return out.text;
}

}  // namespace faro::coordinator
