#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "engine/key_buffer.h"
#include "engine/record_buffer.h"
#include "engine/spill_index_file.h"

namespace faro::engine {

// Writes a map's records to its output file: repeatedly fills the sort buffer, and spills it as one
// sorted run per partition.
class MapOutputWriter {
 public:
  struct Summary {
    uint64_t records = 0;
    uint64_t bytes = 0;
    uint64_t spills = 0;
    uint64_t merge_passes = 0;
    uint64_t digest = 0;
    std::vector<uint64_t> partition_bytes;
  };

  // `scratch` is a directory on the same file system as `output`.
  MapOutputWriter(const Config& config, uint32_t partitions, fs::path output, fs::path scratch);

  void Add(uint32_t partition, std::string_view key, std::string_view value) {
    if (!TryAdd(partition, key, value)) [[unlikely]] {
      SpillAndAdd(partition, key, value);
    }
  }

  Summary Finish();

 private:
  using NarrowKeys = KeyBuffer<uint64_t>;
  using WideKeys = KeyBuffer<hwy::uint128_t>;
  using SortBuffer = std::variant<RecordBuffer, NarrowKeys, WideKeys>;

  bool TryAdd(uint32_t partition, std::string_view key, std::string_view value) {
    return std::visit([&](auto& buffer) { return buffer.Add(partition, key, value); }, *buffer_);
  }
  void SpillAndAdd(uint32_t partition, std::string_view key, std::string_view value);
  void SpillBuffer();
  void AddSpill(Spill spill);
  // Merges all spills into one, and returns the number of passes over the data.
  int MergeSpills();

  const Config& config_;
  uint32_t partitions_;
  fs::path output_;
  fs::path scratch_;
  std::unique_ptr<SortBuffer> buffer_;
  RunWriter writer_;
  uint64_t spill_count_ = 0;
  // Once the spills are too many to stay unmerged, their extents move to `index_file_`.
  std::vector<Spill> spills_;
  std::optional<SpillIndexFile> index_file_;
};

}  // namespace faro::engine
