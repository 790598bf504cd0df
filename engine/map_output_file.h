#pragma once

// A map attempt's output is one file: its runs, an index, and a footer. The index entry of each
// partition has one RunExtent per spill and a checksum, so that it can be read without the other
// entries.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "common/base/file.h"
#include "engine/run_format.h"

namespace faro {

// The runs that one flush of the sort buffer writes, indexed by partition.
using Spill = std::vector<RunExtent>;

// Returns the encoded index and footer, which follow the runs in the file.
std::string EncodeMapOutputIndex(const std::vector<Spill>& spills, uint32_t partitions);

// Returns the non-empty runs of `partition`, in spill order. Throws kHost if the index is corrupt.
std::vector<RunExtent> ReadMapOutputIndex(const File& file, uint32_t partition);
// The overload below reads the file through the callback `read_at`.
using ReadAt = std::function<void(uint64_t offset, std::span<char> buffer)>;
std::vector<RunExtent> ReadMapOutputIndex(std::string_view name, uint64_t file_size,
                                          const ReadAt& read_at, uint32_t partition);

}  // namespace faro
