#pragma once

#include <algorithm>
#include <exception>

#include "common/fs/file_system.h"
#include "engine/config.h"
#include "engine/run_format.h"
#include "sdk/definition/error_context.h"
#include "sdk/definition/job_definition.h"

namespace faro::internal {

// Stores the first error from Faro's own code, so that a job's `catch (...)` cannot turn it into
// success or into the end of a group.
class ErrorLatch {
 public:
  template <class Function>
  decltype(auto) Guard(const Function& function) {
    Rethrow();
    try {
      return function();
    } catch (...) {
      error_ = std::current_exception();
      throw;
    }
  }

  void Rethrow() const {
    if (error_) [[unlikely]] {
      std::rethrow_exception(error_);
    }
  }

 private:
  std::exception_ptr error_;
};

class PartWriter;

// The state that the components of a running task share.
class TaskContext final : public Task {
 public:
  TaskContext(JobDefinition& definition, const pb::Task& assigned_task, FileSystem& file_system);
  ~TaskContext();

  // Runs the task and returns its result. Throws on failure.
  pb::TaskResult Run();

  const TaskInfo& info() const override { return info_; }
  uint32_t index() const override { return task.index(); }
  std::string_view plan() const override { return task.plan().text(); }
  Output& part() override;
  Output& side_output() override;
  void Publish(const std::string& path) override;
  void SetStatus(std::string_view text) override;
  void Report(std::string text) override {
    if (task.kind() != pb::Stage::SURVEY) result.add_range_metadata_list(std::move(text));
  }
  void AddNote(std::string text) override {
    if (task.kind() != pb::Stage::SURVEY && std::ranges::count(result.notes(), text) == 0)
      result.add_notes(std::move(text));
  }
  void ReportGroup(std::string_view name, uint64_t records) override;
  int64_t Total(std::string_view counter) const override;
  std::string FormatLocation(std::string_view handle, uint64_t offset) override;

  // Returns the configuration for sorting and merging the records of `shuffle` within the task's
  // memory.
  engine::Config MakeEngineConfig(const RawShuffle& shuffle) const;

  // Converts `run`, and resolves a relative path against the task's scratch directory.
  faro::Run ResolveRunPath(const pb::Run& run) const;

  void IncrementCounter(const std::string& counter, uint64_t amount) {
    job.counters[counter] += static_cast<int64_t>(amount);
  }

  JobDefinition& job;
  const pb::Task& task;
  FileSystem& files;
  ErrorLatch latch;
  pb::TaskResult result;

 private:
  void DispatchByStageKind();
  void CheckWriteAllowed() const;

  TaskInfo info_;
  std::unique_ptr<PartWriter> part_;
  std::unique_ptr<PartWriter> side_output_;
};

// Returns the strings that the tasks of `results` passed to Task::Report, in order.
std::vector<std::string> CollectReports(
    const google::protobuf::RepeatedPtrField<pb::TaskResult>& results);

// Returns the total size in bytes of the split or the input runs of `task`.
uint64_t ComputeInputBytes(const pb::Task& task);

// Each of these functions adds its output to `context.result`, and throws on failure.
void RunPrescanTask(TaskContext& context);
void RunPlanTask(TaskContext& context);
void RunMapTask(TaskContext& context, const RawShuffle& shuffle);
void RunMapOnlyTask(TaskContext& context);
void RunReduceTask(TaskContext& context);
void RunReduceAndMapTask(TaskContext& context);
void RunStepTask(TaskContext& context);

}  // namespace faro::internal
