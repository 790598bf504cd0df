#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "faro/output.h"

namespace faro {

struct TaskInfo {
  std::string job;               // The job id.
  std::string output;            // The job's output, as an absolute path.
  std::string client_directory;  // The client's working directory.
  uint32_t maps = 0;
  uint32_t partitions = 0;
  uint32_t part = 0;  // The number in the part file's name.
  uint32_t previous_attempt_count = 0;
  uint64_t max_record = 0;
  std::string scratch;      // A directory that is removed when the attempt ends.
  std::string job_scratch;  // A directory shared by the job's tasks on this worker and disk.
  uint64_t memory = 0;      // The user's --memory.
  uint64_t timeout_ms = 0;  // The user's --task-timeout.
  bool is_map = false;
  uint32_t input_files = 0;  // The file count over all inputs; a file listed twice counts once.
  uint32_t round = 0;        // The loop iteration of a repeated step, from 1.
};

// The running task.
class Task {
 public:
  virtual const TaskInfo& info() const = 0;
  // The task's index within its stage, which is the index of its split or partition.
  virtual uint32_t index() const = 0;
  // The result of the `plan` function that was passed to RawJob::Prescan.
  virtual std::string_view plan() const = 0;

  // The part of a reduce task, or of a map task if the job has no reduce.
  virtual Output& part() = 0;
  // See JobOptions::side_output.
  virtual Output& side_output() = 0;
  // Copies the local file `path` into the job's result, under its base name.
  virtual void Publish(const std::string& path) = 0;

  // Sets the text that `faro status` shows while the task runs. A call counts as progress.
  virtual void SetStatus(std::string_view text) = 0;
  // Sends `text`, which should be short, to the job's Finish, FinishAll and BeforeReduce functions.
  virtual void Report(std::string text) = 0;
  // For the reducer of an ungrouped job: reports the size of a group, for hot key detection. The
  // latest report also appears in `faro status --tasks`, so a group may be reported again as it
  // grows.
  virtual void ReportGroup(std::string_view name, uint64_t records) = 0;
  // Adds a message that is printed if the job succeeds.
  virtual void AddNote(std::string text) = 0;
  // Returns the sum of `counter` over all tasks. For use in the Finish function.
  virtual int64_t Total(std::string_view counter) const = 0;
  // Like FileRange::FormatLocation, for a task that has only the result of
  // FileRange::GetFileHandle.
  virtual std::string FormatLocation(std::string_view /*handle*/, uint64_t /*offset*/) {
    return "";
  }

 protected:
  ~Task() = default;
};

}  // namespace faro
