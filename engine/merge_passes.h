#pragma once

#include <span>
#include <vector>

#include "common/base/file.h"
#include "engine/config.h"
#include "engine/run_writer.h"

namespace faro::engine {

// Merges `runs` into one run, which is appended to `writer`.
RunExtent MergeInto(RunWriter& writer, std::span<const Run> runs, const Config& config);

// Returns the bytes of memory that a Merger needs to read `run`.
uint64_t ComputeReadMemory(const Run& run);

// Runs intermediate merges until one Merger can read all remaining runs within the memory plan.
class MergePasses {
 public:
  // The paths of the intermediate files start with `file_prefix`. The destructor removes the files.
  MergePasses(std::vector<Run> runs, const Config& config, fs::path file_prefix);
  MergePasses(const MergePasses&) = delete;
  MergePasses& operator=(const MergePasses&) = delete;
  ~MergePasses();

  // The remaining runs. Equal keys keep their order, because only adjacent runs were merged.
  const std::vector<Run>& runs() const { return runs_; }
  int passes() const { return passes_; }

 private:
  void RunPass();
  // Returns the bytes that `run` counts against MemoryPlan::merge_buffers.
  uint64_t ComputeMemoryCost(const Run& run) const;
  uint64_t ComputeMemoryCost(std::span<const Run> runs) const;
  std::string GetPassFilePath(int pass) const {
    return file_prefix_.native() + std::to_string(pass);
  }

  std::vector<Run> runs_;
  const Config& config_;
  fs::path file_prefix_;
  int passes_ = 0;
};

}  // namespace faro::engine
