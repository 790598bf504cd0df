#pragma once

#include <cstdint>
#include <functional>
#include <span>

#include "common/base/directory.h"
#include "engine/map_output_file.h"

namespace faro::engine {

// The extents of a map's spills, in a temporary file: there is one for each pair of spill and
// partition, so their size has no bound.
class SpillIndexFile {
 public:
  SpillIndexFile(const fs::path& path, uint32_t partition_count);

  void Add(const Spill& spill);
  // Calls `visit` for each partition in order, with its non-empty runs in spill order. Throws kHost
  // if the file is corrupt.
  void ForEachPartition(const std::function<void(std::span<const RunExtent>)>& visit) const;

 private:
  ScopedPath path_;
  File file_;
  uint64_t partition_count_;
  uint64_t spill_count_ = 0;
};

}  // namespace faro::engine
