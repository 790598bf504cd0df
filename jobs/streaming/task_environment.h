#pragma once

#include <deque>

#include "common/base/private_copy.h"
#include "common/base/process.h"
#include "jobs/streaming/settings.h"

namespace faro::streaming {

// The environment of a task's commands: extracted archives, variables, and a directory for
// additional output files.
class TaskEnvironment {
 public:
  // `split` is null for a reduce task.
  TaskEnvironment(Settings& settings, const FileRange* split);

  // Returns the options that start the command of `step` in this environment.
  ProcessOptions BuildProcessOptions(const Step& step) const;
  // Adds the files that the commands wrote to the task's output directory to the job's result.
  void PublishFiles() const;

 private:
  void ExtractArchives();
  void SetVariables(const FileRange* split);

  Settings& settings_;
  const TaskInfo& task_;
  fs::path output_directory_;
  std::map<std::string, std::string> variables_;
  std::deque<PrivateCopy> archives_;
};

}  // namespace faro::streaming
