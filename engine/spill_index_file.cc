#include "engine/spill_index_file.h"

#include <algorithm>
#include <vector>

#include "common/base/error.h"

namespace faro::engine {
namespace {

constexpr uint64_t kIndexReadBytes = kMiB;

// The file is an array of these, by spill and then by partition.
struct IndexEntry {
  RunExtent extent;
  uint64_t checksum = 0;
};

uint64_t ComputeEntryChecksum(const RunExtent& extent, uint64_t entry_index) {
  return HashBytes(ViewAsBytes(extent), entry_index);
}

}  // namespace

SpillIndexFile::SpillIndexFile(const fs::path& path, uint32_t partition_count)
    : path_(path), file_(File::Create(path, 0600)), partition_count_(partition_count) {}

void SpillIndexFile::Add(const Spill& spill) {
  std::string bytes;
  bytes.reserve(spill.size() * sizeof(IndexEntry));
  uint64_t entry_index = spill_count_++ * partition_count_;
  for (const RunExtent& extent : spill) {
    bytes += ViewAsBytes(IndexEntry{extent, ComputeEntryChecksum(extent, entry_index++)});
  }
  file_.Write(bytes);
}

void SpillIndexFile::ForEachPartition(
    const std::function<void(std::span<const RunExtent>)>& visit) const {
  const File file = File::Open(path_.path());
  const uint64_t batch_size =
      std::max<uint64_t>(1, kIndexReadBytes / sizeof(IndexEntry) / spill_count_);
  for (uint64_t first = 0; first < partition_count_; first += batch_size) {
    std::vector<std::vector<RunExtent>> runs(std::min(batch_size, partition_count_ - first));
    std::string bytes(runs.size() * sizeof(IndexEntry), '\0');
    for (uint64_t spill = 0; spill < spill_count_; ++spill) {
      const uint64_t first_entry = spill * partition_count_ + first;
      const size_t read_size = file.ReadAt(first_entry * sizeof(IndexEntry), bytes);
      for (size_t i = 0; i < runs.size(); ++i) {
        const auto [extent, checksum] = LoadUnaligned<IndexEntry>(&bytes[i * sizeof(IndexEntry)]);
        if (read_size != bytes.size() || checksum != ComputeEntryChecksum(extent, first_entry + i))
          throw Error(ErrorKind::kHost, "the spill index {} is corrupt", file.name());
        if (extent.records > 0) runs[i].push_back(extent);
      }
    }
    for (const std::vector<RunExtent>& partition_runs : runs) visit(partition_runs);
  }
}

}  // namespace faro::engine
