#include "engine/merge_passes.h"

#include <algorithm>

#include "common/base/directory.h"
#include "engine/merger.h"

namespace faro::engine {

namespace {

// The bytes for a run's file name, its buffer's padding and its node in the merger.
constexpr uint64_t kRunOverhead = 512;

}  // namespace

RunExtent MergeInto(RunWriter& writer, std::span<const Run> runs, const Config& config) {
  Merger merger(runs, config.comparator);
  for (auto batch = merger.Next(); !batch.empty(); batch = merger.Next()) {
    for (const RecordView& record : batch) writer.Add(record);
  }
  return writer.EndRun();
}

uint64_t ComputeReadMemory(const Run& run) {
  return run.extent.max_block_size + sizeof(RunReader) + kRunOverhead;
}

MergePasses::MergePasses(std::vector<Run> runs, const Config& config, fs::path file_prefix)
    : runs_(std::move(runs)), config_(config), file_prefix_(std::move(file_prefix)) {
  while (ComputeMemoryCost(runs_) > config_.memory.merge_buffers) RunPass();
}

MergePasses::~MergePasses() {
  for (int pass = 0; pass < passes_; ++pass) RemoveTree(GetPassFilePath(pass));
}

void MergePasses::RunPass() {
  const uint64_t memory = config_.memory.merge_buffers;
  const std::string file = GetPassFilePath(passes_++);
  RunWriter writer(file, config_);

  // Merges from the front, and stops once all runs fit in `memory`.
  std::vector<Run> merged;
  std::span<const Run> remaining = runs_;
  for (uint64_t total = ComputeMemoryCost(runs_); total > memory && remaining.size() >= 2;) {
    size_t count = 2;
    uint64_t cost = ComputeMemoryCost(remaining.first(2));
    while (count < remaining.size() && cost + ComputeMemoryCost(remaining[count]) <= memory)
      cost += ComputeMemoryCost(remaining[count++]);
    merged.push_back({file, MergeInto(writer, remaining.first(count), config_)});
    total = total - cost + ComputeMemoryCost(merged.back());
    remaining = remaining.subspan(count);
  }
  writer.Finish();
  merged.insert(merged.end(), remaining.begin(), remaining.end());
  runs_ = std::move(merged);

  for (int pass = 0; pass < passes_; ++pass) {
    const std::string pass_file = GetPassFilePath(pass);
    if (!std::ranges::contains(runs_, pass_file, &Run::file)) RemoveTree(pass_file);
  }
}

uint64_t MergePasses::ComputeMemoryCost(const Run& run) const {
  // The cap at half the budget lets any two runs merge, regardless of their block sizes.
  return std::min<uint64_t>(ComputeReadMemory(run), config_.memory.merge_buffers / 2);
}

uint64_t MergePasses::ComputeMemoryCost(std::span<const Run> runs) const {
  uint64_t cost = 0;
  for (const Run& run : runs) cost += ComputeMemoryCost(run);
  return cost;
}

}  // namespace faro::engine
