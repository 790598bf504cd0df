#pragma once

// Compresses the records of a run's block. Both functions work in place.

#include <optional>
#include <span>

namespace faro {

// Returns the compressed size, or nullopt if compression would not shrink `records`, which are then
// unchanged.
std::optional<size_t> CompressRecords(std::span<char> records);

// Decompresses the first `compressed_size` bytes of `buffer`. Returns the decompressed size, or
// nullopt if the data is corrupt or does not fit in `buffer`.
std::optional<size_t> DecompressRecords(std::span<char> buffer, size_t compressed_size);

}  // namespace faro
