#include "coordinator/jobs/job_record.h"

#include <algorithm>

#include "common/base/machine.h"
#include "common/base/text.h"
#include "common/output/staging.h"
#include "common/plan/hadoop_rules.h"
#include "common/plan/lower.h"
#include "common/plan/task_builder.h"
#include "coordinator/output/committers.h"

namespace faro::coordinator {
namespace {

constexpr int kMaxTaskStatuses = 20;

Results BuildResults(const std::vector<pb::TaskRecord>& task_records) {
  Results results;
  for (const pb::TaskRecord& task_record : task_records) results.Add(task_record);
  return results;
}

std::string FormatInputPatterns(const pb::JobSpec& spec) {
  constexpr size_t kMaxLength = 200;
  std::string text;
  for (const pb::Input& input : spec.inputs()) {
    if (text.size() > kMaxLength) break;
    text += (text.empty() ? "" : " ") + input.pattern();
  }
  return TruncateText(text, kMaxLength);
}

}  // namespace

JobRecord::JobRecord(pb::JobPlan planned, pb::JobStatus status,
                     const std::vector<pb::TaskRecord>& task_records,
                     const std::vector<pb::AttemptStatus>& attempts)
    : plan(std::move(planned)),
      committer(GetCommitter(plan.output())),
      results(BuildResults(task_records)),
      timeline(attempts),
      graph_(std::make_shared<StageGraph>(LowerPlan(plan, results.loop_ends()))),
      loop_ends_(results.loop_ends()),
      rows_(*graph_),
      initial_status_(std::move(status)) {
  if (task_records.empty()) partition_bytes_.emplace();
  for (const pb::TaskRecord& task_record : task_records) {
    const pb::AttemptStatus* const attempt = timeline.Find(task_record.attempt());
    if (attempt == nullptr) {  // A journal before format 3 had no timeline.
      initial_status_.set_attempts(initial_status_.attempts() + 1);
    } else if (attempt->outcome() == pb::AttemptStatus::RUNNING) {  // The commit is the last entry.
      timeline.EndAttempt(task_record.attempt(), AttemptEnded::Outcome::kCommitted, "");
    }
  }
}

JobSubmitted JobRecord::BuildSubmittedEvent() const {
  JobSubmitted event{.job = id(),
                     .graph = *graph_,
                     .task_timeout = Time(plan.spec().task_timeout_ms()),
                     .priority = plan.spec().priority(),
                     .max_slots = plan.spec().max_slots()};
  for (const auto& [task, task_record] : results.task_records()) {
    const pb::AttemptStatus* const attempt = timeline.Find(task_record.attempt());
    event.committed_tasks.push_back({task, task_record.attempt(), task_record.worker(),
                                     task_record.result().digest(),
                                     attempt != nullptr && attempt->is_discarded()});
  }
  for (const pb::AttemptStatus* attempt : timeline.ListRunningAttempts()) {
    event.running_attempts.push_back({{attempt->stage(), attempt->task()},
                                      attempt->attempt(),
                                      attempt->worker(),
                                      attempt->had_slot()});
  }
  return event;
}

pb::Assignment JobRecord::CreateAssignment(const AttemptInfo& attempt, const std::string& host) {
  const StageId stage = attempt.task.stage;
  pb::Assignment assignment;
  assignment.set_attempt(attempt.id);
  assignment.set_job(id());
  assignment.set_executable(plan.spec().executable());
  *assignment.mutable_arguments() = plan.spec().description().arguments();
  *assignment.mutable_side_files() = plan.spec().description().side_files();
  assignment.set_fetches(graph_->HasShuffleInput(stage));
  assignment.set_run_sources(graph_->CountRunSources(stage));
  assignment.set_keeps_runs(graph_->HasShuffleOutput(stage));

  pb::Task& task = *assignment.mutable_task() = BuildTask(plan, *graph_, attempt.task, results);
  task.set_output_directory(task.writes_checkpoint()
                                ? GetAttemptPath(plan, attempt.id).native()
                                : committer.GetAttemptDirectory(plan, attempt.id));
  task.set_earlier_attempts(timeline.StartAttempt(attempt, host).number() - 1);
  if (!assignment.fetches()) timeline.RecordSlotGrant(attempt.id);
  return assignment;
}

std::string JobRecord::FormatTask(TaskId task) const { return DescribeTask(plan, *graph_, task); }

std::shared_ptr<const StageGraph> JobRecord::ComputeGraphAfterCommit(
    TaskId task, const pb::TaskResult& result) const {
  if (!graph_->stages[task.stage].decides_loop) return nullptr;
  std::set<StageId> ends = results.loop_ends();
  if (result.ends_loop()) ends.insert(task.stage);
  return ends == loop_ends_ ? nullptr : std::make_shared<StageGraph>(LowerPlan(plan, ends));
}

void JobRecord::AddTaskRecord(pb::TaskRecord task_record) {
  const auto next =
      ComputeGraphAfterCommit({task_record.stage(), task_record.index()}, task_record.result());
  AddPartitionBytes(task_record);
  results.Add(std::move(task_record));
  if (!next) return;
  graph_ = next;
  loop_ends_ = results.loop_ends();
}

std::vector<AttemptId> JobRecord::ReopenStage(StageId stage) {
  if (graph_->HasShuffleOutput(stage)) partition_bytes_.reset();
  return results.RemoveStage(stage);
}

void JobRecord::AddPartitionBytes(const pb::TaskRecord& task_record) {
  if (!partition_bytes_ ||
      results.task_records().contains({task_record.stage(), task_record.index()}))
    return;
  const auto leads_to_reducers = [&](EdgeId id) {
    const Edge& edge = graph_->edges[id];
    return edge.kind != Edge::Kind::kGather && edge.kind != Edge::Kind::kBroadcast &&
           graph_->stages[edge.to].role == Stage::Role::kReduce;
  };
  const auto& sizes = task_record.result().partition_bytes();
  if (std::cmp_not_equal(sizes.size(), plan.spec().reducers()) ||
      std::ranges::none_of(graph_->stages[task_record.stage()].out_edges, leads_to_reducers)) {
    return;
  }
  partition_bytes_->resize(sizes.size());
  std::ranges::transform(*partition_bytes_, sizes, partition_bytes_->begin(), std::plus());
}

pb::JobStatus JobRecord::GetStatus(const std::function<uint32_t(StageId)>& count_committed) const {
  pb::JobStatus status = initial_status_;
  status.set_as_of_unix_ms(GetUnixMilliseconds());
  for (StageId stage = 0; stage < graph_->stages.size(); ++stage) {
    pb::StageStatus entry = GetStageStatus(stage);
    if (count_committed) entry.mutable_tasks()->set_done(count_committed(stage));
    rows_.Add(stage, entry, status);
    if (graph_->stages[stage].role == Stage::Role::kMap)
      AddTaskCounts(entry.tasks(), *status.mutable_maps());
    if (graph_->stages[stage].role == Stage::Role::kReduce)
      *status.mutable_reduces() = entry.tasks();
    status.set_attempts(status.attempts() + entry.attempts());
    status.set_failed_attempts(status.failed_attempts() + entry.failed_attempts());
    status.set_lost_attempts(status.lost_attempts() + entry.lost_attempts());
  }
  if (status.attempts() > 0) status.set_state(pb::JobStatus::RUNNING);
  results.ListCounters(*status.mutable_counters());
  AddTotals(status);

  for (const pb::AttemptStatus* attempt : timeline.ListRunningAttempts()) {
    const std::string& text = attempt->progress().status();
    if (text.empty() || status.task_statuses_size() == kMaxTaskStatuses) continue;
    status.add_task_statuses(FormatTask({attempt->stage(), attempt->task()}) + ": " + text);
  }
  return status;
}

pb::StageStatus JobRecord::GetStageStatus(StageId stage) const {
  const Results::Totals done = results.GetStageTotals(stage);
  const Stage& stage_spec = graph_->stages[stage];
  pb::StageStatus status = timeline.GetStageStatus(stage);
  status.set_name(stage_spec.name);
  status.set_kind(
      plan.spec().description().stages(static_cast<int>(stage_spec.declared_index)).kind());
  status.set_round(stage_spec.round);
  status.mutable_tasks()->set_done(done.task_count);
  status.mutable_tasks()->set_total(stage_spec.task_count);

  uint64_t total_bytes = stage_spec.split_bytes;
  for (const StageId producer : graph_->GetRecordProducers(stage)) {
    total_bytes += results.GetStageTotals(producer).run_bytes_written;
  }
  status.set_bytes_total(total_bytes);
  status.set_bytes_done(std::min(total_bytes, status.bytes_done() + done.bytes_read));
  return status;
}

void JobRecord::AddTotals(pb::JobStatus& status) const {
  if (!plan.spec().description().has_totals()) return;
  for (const auto& [name, sum] : results.ComputeLatestTotals(*graph_)) {
    pb::TotalStatus& total = *status.add_totals();
    total.set_name(name);
    total.set_value(sum.value());
  }
}

pb::JobDetail JobRecord::GetDetail() const {
  pb::JobDetail detail;
  for (const pb::AttemptStatus& stored : timeline.attempts()) {
    pb::AttemptStatus& attempt = *detail.add_attempts() = stored;
    attempt.set_round(graph_->stages[stored.stage()].round);
    attempt.set_stage(rows_.GetRowIndex(stored.stage()));
    (*detail.mutable_hosts())[stored.worker()] = stored.host();
    attempt.clear_host();
  }
  AddPartitionStatistics(detail);
  return detail;
}

// A reducer that has started reports its own input size and its largest group so far.
void JobRecord::AddPartitionStatistics(pb::JobDetail& detail) const {
  auto& sizes = *detail.mutable_partition_bytes();
  if (partition_bytes_) sizes.Assign(partition_bytes_->begin(), partition_bytes_->end());
  const auto add_partition = [&](TaskId task, uint64_t bytes, const pb::Group& group) {
    if (graph_->stages[task.stage].role != Stage::Role::kReduce) return;
    if (bytes > 0 || !sizes.empty()) sizes.Resize(static_cast<int>(plan.spec().reducers()), 0);
    if (bytes > 0) sizes.Set(static_cast<int>(task.index), bytes);
    if (group.records() > detail.largest_group().records()) *detail.mutable_largest_group() = group;
  };
  for (const pb::AttemptStatus& attempt : timeline.attempts()) {
    if (attempt.outcome() == pb::AttemptStatus::WON) continue;
    const pb::Progress& progress = attempt.progress();
    const TaskId task{attempt.stage(), attempt.task()};
    if (!results.task_records().contains(task))
      add_partition(task, progress.total_bytes(), progress.largest_group());
  }
  for (const auto& [task, task_record] : results.task_records())
    add_partition(task, task_record.result().input_bytes(), task_record.result().largest_group());
}

pb::JobStatus BuildInitialStatus(const pb::JobPlan& plan) {
  pb::JobStatus status;
  status.set_id(plan.spec().id());
  status.set_name(plan.spec().name());
  status.set_output(plan.spec().output() == "-" ? "-" : plan.output());
  status.set_input(FormatInputPatterns(plan.spec()));
  status.set_user(TruncateText(plan.spec().user(), 100));
  status.set_priority(plan.spec().priority());
  status.set_max_slots(plan.spec().max_slots());
  status.set_staging(plan.staging());
  status.set_is_streaming(UsesHadoopRules(plan.spec().description()));
  *status.mutable_notes() = plan.spec().description().notes();
  status.set_input_files(plan.files_size());
  status.set_input_bytes(plan.input_bytes());
  status.set_submitted_unix_ms(GetUnixMilliseconds());
  return status;
}

}  // namespace faro::coordinator
