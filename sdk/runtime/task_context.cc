#include "sdk/runtime/task_context.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/bytes.h"
#include "common/base/error.h"
#include "common/base/file.h"
#include "common/base/progress.h"
#include "common/fs/line_reader.h"
#include "common/ipc/proto_conversions.h"
#include "common/output/result_files.h"
#include "sdk/runtime/part_writer.h"

namespace faro::internal {
namespace {

constexpr size_t kMaxFixedKeyWidth = 16;
constexpr size_t kMaxStatusSize = 512;

void RunFinishTask(TaskContext& context) {
  context.job.finish(CollectReports(context.task.split_results()),
                     CollectReports(context.task.reduce_results()));
}

}  // namespace

TaskContext::TaskContext(JobDefinition& definition, const pb::Task& assigned_task,
                         FileSystem& file_system)
    : job(definition),
      task(assigned_task),
      files(file_system),
      info_{.job = task.job(),
            .output = task.job_output(),
            .client_directory = task.submitted_in(),
            .maps = task.maps(),
            .partitions = task.partitions(),
            .part = task.number(),
            .previous_attempt_count = task.earlier_attempts(),
            .max_record = task.max_record(),
            .scratch = task.scratch_directory(),
            .job_scratch = fs::path(task.scratch_directory()).parent_path(),
            .memory = task.memory(),
            .timeout_ms = task.timeout_ms(),
            .is_map = task.kind() != pb::Stage::SURVEY && !task.file_ranges().empty(),
            .input_files = task.input_files(),
            .round = task.round()} {
  job.task = this;
}

TaskContext::~TaskContext() { job.task = nullptr; }

engine::Config TaskContext::MakeEngineConfig(const RawShuffle& shuffle) const {
  const uint64_t reserved_memory =
      job.get_reserved_memory ? std::min(job.get_reserved_memory(), task.memory() / 4 * 3) : 0;
  return {
      .memory = engine::MemoryPlan::FromBudget(task.memory() - reserved_memory, task.max_record()),
      .key_width =
          static_cast<uint16_t>(shuffle.key_width <= kMaxFixedKeyWidth ? shuffle.key_width : 0),
      .comparator = shuffle.compare,
      .compresses_runs = task.compress_runs()};
}

Run TaskContext::ResolveRunPath(const pb::Run& run) const {
  faro::Run resolved_run = FromProto(run);
  if (!resolved_run.file.starts_with('/'))
    resolved_run.file = task.scratch_directory() + "/" + run.file();
  return resolved_run;
}

void TaskContext::CheckWriteAllowed() const {
  if (task.kind() != pb::Stage::STEPS) return;
  const Step& step = job.steps.at(task.step());
  if (step.kind != Step::Kind::kWrite)
    throw BadInput(
        fmt::format("only the last step can write files, and not {}", QuoteText(step.name)));
}

void TaskContext::DispatchByStageKind() {
  switch (task.kind()) {
    case pb::Stage::SURVEY:
      return RunPrescanTask(*this);
    case pb::Stage::PLAN:
      return RunPlanTask(*this);
    case pb::Stage::MAP:
      return RunMapTask(*this, job.shuffle);
    case pb::Stage::MAP_ONLY:
      return RunMapOnlyTask(*this);
    case pb::Stage::GENERATE:
      return job.generate(part());
    case pb::Stage::REDUCE_AND_MAP:
      return RunReduceAndMapTask(*this);
    case pb::Stage::REDUCE:
      return RunReduceTask(*this);
    case pb::Stage::FINISH:
      return RunFinishTask(*this);
    case pb::Stage::STEPS:
      return RunStepTask(*this);
    default:
      throw Error(ErrorKind::kBadInput, "the job has no stage of kind {}",
                  static_cast<int>(task.kind()));
  }
}

pb::TaskResult TaskContext::Run() {
  result.set_input_bytes(ComputeInputBytes(task));
  DispatchByStageKind();
  // Prescan and plan tasks report no counters or files, since the maps process the same input
  // again.
  if (task.kind() == pb::Stage::SURVEY || task.kind() == pb::Stage::PLAN) return std::move(result);
  latch.Rethrow();
  if (side_output_) side_output_->Finish();
  if (part_) {
    part_->Finish();
    IncrementCounter("output_records", part_->records());
    IncrementCounter("output_bytes", part_->bytes());
  }
  files.SyncNames();
  for (const auto& [name, value] : job.counters) {
    pb::Counter& counter = *result.add_counters();
    counter.set_name(name);
    counter.set_value(value);
  }
  return std::move(result);
}

Output& TaskContext::part() {
  if (!part_) {
    CheckWriteAllowed();
    const bool reduces = task.kind() == pb::Stage::REDUCE || task.kind() == pb::Stage::STEPS;
    const char* kind = reduces ? "r-" : "m-";
    if (job.options.hadoop) kind = "";
    const std::string name = fmt::format("part-{}{:05}", kind, info_.part);
    part_ =
        std::make_unique<PartWriter>(*this, name, job.options.compression, job.options.lazy_parts);
  }
  return *part_;
}

Output& TaskContext::side_output() {
  if (!side_output_) {
    CheckWriteAllowed();
    const std::string name = fmt::format("{}{}-{}", kSideFilePrefix, task.stage(), task.index());
    side_output_ = std::make_unique<PartWriter>(*this, name, "", true);
  }
  return *side_output_;
}

void TaskContext::Publish(const std::string& path) {
  CheckWriteAllowed();
  const std::string name = fs::path(path).filename();
  if (name.starts_with(kSideFilePrefix) || !fs::is_regular_file(path)) {
    throw BadInput(fmt::format(
        "cannot publish {}: it must be a regular file, whose name does not start with {}",
        QuoteText(name), kSideFilePrefix));
  }
  PartWriter copy(*this, name, "", false);
  const File file = File::Open(path);
  const Buffer buffer(256 * kKiB);
  while (const size_t count = file.Read({buffer.data(), buffer.size()}))
    copy.Write({buffer.data(), count});
  latch.Guard([&] { copy.Finish(); });
}

void TaskContext::SetStatus(std::string_view text) {
  const std::lock_guard lock(job.status_mutex);
  job.status = text.substr(0, kMaxStatusSize);
  RecordProgress();
}

void TaskContext::ReportGroup(std::string_view name, uint64_t records) {
  job.group_monitor.SetNamedGroup(name, records);
  if (records <= result.largest_group().records()) return;
  result.mutable_largest_group()->set_name(std::string(name.substr(0, kMaxStatusSize)));
  result.mutable_largest_group()->set_records(records);
}

int64_t TaskContext::Total(std::string_view counter) const {
  const auto found = std::ranges::find(task.totals(), counter, &pb::Counter::name);
  return found == task.totals().end() ? 0 : found->value();
}

std::string TaskContext::FormatLocation(std::string_view handle, uint64_t offset) {
  pb::InputFile file;
  if (!file.ParseFromString(std::string(handle)))
    throw BadInput("invalid file handle; expected the result of FileRange::GetFileHandle");
  return fmt::format("{}:{}", file.name(), ComputeLineNumber(files, FromProto(file), offset));
}

std::vector<std::string> CollectReports(
    const google::protobuf::RepeatedPtrField<pb::TaskResult>& results) {
  std::vector<std::string> reports;
  for (const pb::TaskResult& result : results) {
    reports.insert(reports.end(), result.range_metadata_list().begin(),
                   result.range_metadata_list().end());
  }
  return reports;
}

uint64_t ComputeInputBytes(const pb::Task& task) {
  uint64_t bytes = 0;
  for (const pb::FileRange& file_range : task.file_ranges()) bytes += file_range.length();
  for (const pb::Run& run : task.runs()) bytes += run.length();
  return bytes;
}

}  // namespace faro::internal
