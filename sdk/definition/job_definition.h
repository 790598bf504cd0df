#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "common/base/float_sum.h"
#include "faro/internal/step_list.h"
#include "faro/raw_job.h"
#include "sdk/definition/command_line.h"
#include "sdk/definition/group_monitor.h"

namespace faro::internal {

// A stage between two shuffles: it reads groups, and emits records that are shuffled again. That
// shuffle has neither ranges nor a combiner.
struct MiddleStage {
  std::string name;
  std::function<void(RawGroups&, RawEmitter&)> reduce;
  RawShuffle shuffle;
};

struct TotalState {
  double upstream_sum = 0;  // The sum from the running task's upstream steps.
  FloatSum added;
};

// Everything that a job's main function has declared.
struct JobDefinition {
  CommandLine command_line;
  JobOptions options;
  bool is_task = false;  // Whether a worker started this process.
  uint64_t skip_lines = 0;
  std::map<std::string, int64_t> counters;        // std::map keeps the values' addresses stable.
  std::map<std::string, std::string> side_files;  // The path of each side file, by name.

  std::map<std::string, std::function<void(FileRanges&, RawEmitter&)>> maps;  // By input name.
  std::map<std::string, TableFormat> tables;                                  // By input name.
  std::function<void(Output&)> generate;
  std::function<void(RawGroups&, Output&)> reduce;
  std::function<std::string(const FileRange&)> prescan;
  std::function<std::string(std::span<std::string>)> plan;
  std::function<void(std::span<const std::string>)> before_reduce;
  std::function<void(std::span<const std::string>, std::span<const std::string>)> finish;
  std::function<uint64_t()> get_reserved_memory;
  RawShuffle shuffle;                      // The shuffle after the maps.
  std::vector<MiddleStage> middle_stages;  // In order, between the maps and `reduce`.
  std::vector<std::function<std::string_view()>> checks;
  std::string declaration_error;  // If not empty, fails the job at submission.

  // For a multi-step job, which otherwise sets only `maps` and their prescan. The elements'
  // addresses are stable.
  std::deque<Step> steps;
  std::map<std::string, TotalState> totals;

  Task* task = nullptr;  // The running task, or null.
  std::mutex status_mutex;
  std::string status;
  GroupMonitor group_monitor;
};

// Throws BadInput if a task is running. The client sends files and options at submission, so
// `declaration` must precede Run.
void CheckNotInTask(const JobDefinition& job, std::string_view declaration);

// Returns the job's description for the client and the coordinator. Throws if the job or its
// options are invalid.
pb::JobDescription BuildJobDescription(const JobDefinition& job, const pb::Describe& request = {});

}  // namespace faro::internal
