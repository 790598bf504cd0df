#include "engine/map_output_writer.h"

#include "common/base/directory.h"
#include "engine/merge_passes.h"

namespace faro::engine {
namespace {

// Up to this many spills are sent to the reducers unmerged: a slightly deeper merge there costs far
// less than another pass over the data in the map task.
constexpr size_t kMaxUnmergedSpills = 16;

// With many partitions there are fewer, since their extents stay in memory.
size_t GetMaxUnmergedSpills(const MemoryPlan& memory, uint32_t partitions) {
  const size_t max_index_bytes = std::clamp<size_t>(memory.merge_buffers / 32, 2 * kMiB, 8 * kMiB);
  const size_t spill_bytes = std::max(partitions, 1U) * sizeof(RunExtent);
  return std::clamp<size_t>(max_index_bytes / spill_bytes, 1, kMaxUnmergedSpills);
}

}  // namespace

MapOutputWriter::MapOutputWriter(const Config& config, uint32_t partitions, fs::path output,
                                 fs::path scratch)
    : config_(config),
      partitions_(partitions),
      output_(std::move(output)),
      scratch_(std::move(scratch)),
      writer_(output_, config) {
  if (config.key_width == 0 || config.comparator) {
    buffer_ = std::make_unique<SortBuffer>(std::in_place_type<RecordBuffer>, config, partitions);
  } else if (config.key_width <= sizeof(uint64_t)) {
    buffer_ = std::make_unique<SortBuffer>(std::in_place_type<NarrowKeys>, config, partitions);
  } else {
    buffer_ = std::make_unique<SortBuffer>(std::in_place_type<WideKeys>, config, partitions);
  }
}

MapOutputWriter::Summary MapOutputWriter::Finish() {
  SpillBuffer();
  buffer_.reset();
  Summary summary{.spills = spill_count_};
  if (index_file_) summary.merge_passes = MergeSpills();

  const std::string index = EncodeMapOutputIndex(spills_, partitions_);
  writer_.Finish(index);
  summary.digest = HashBytes(index, writer_.digest());
  summary.partition_bytes.resize(partitions_);
  for (const Spill& spill : spills_) {
    for (uint32_t partition = 0; partition < partitions_; ++partition) {
      const RunExtent& run = spill[partition];
      summary.records += run.records;
      summary.bytes += run.length;
      summary.partition_bytes[partition] += run.length;
    }
  }
  return summary;
}

void MapOutputWriter::SpillAndAdd(uint32_t partition, std::string_view key,
                                  std::string_view value) {
  SpillBuffer();
  if (TryAdd(partition, key, value)) return;
  // The record is larger than the whole buffer, so it is written as a separate spill.
  writer_.Add(key, value);
  Spill spill(partitions_);
  spill[partition] = writer_.EndRun();
  AddSpill(std::move(spill));
}

void MapOutputWriter::SpillBuffer() {
  std::visit(
      [&](auto& buffer) {
        if (!buffer.empty()) AddSpill(buffer.SortInto(writer_));
      },
      *buffer_);
}

void MapOutputWriter::AddSpill(Spill spill) {
  spills_.push_back(std::move(spill));
  if (++spill_count_ <= GetMaxUnmergedSpills(config_.memory, partitions_)) return;
  // The index file is named after `output_`, since a task may have two writers.
  if (!index_file_) index_file_.emplace(output_.native() + ".spill-index", partitions_);
  for (const Spill& each : spills_) index_file_->Add(each);
  spills_.clear();
}

int MapOutputWriter::MergeSpills() {
  const ScopedPath spilled(scratch_ / "spills");
  writer_.Finish();
  RenamePath(output_, spilled.path());
  writer_ = RunWriter(output_, config_);

  Spill merged;
  int extra_passes = 0;
  index_file_->ForEachPartition([&](std::span<const RunExtent> extents) {
    std::vector<Run> runs;
    for (const RunExtent& extent : extents) runs.push_back({spilled.path(), extent});
    const MergePasses passes(std::move(runs), config_, scratch_ / "pass-");
    merged.push_back(MergeInto(writer_, passes.runs(), config_));
    extra_passes = std::max(extra_passes, passes.passes());
  });
  index_file_.reset();
  spills_.push_back(std::move(merged));
  return 1 + extra_passes;
}

}  // namespace faro::engine
