#pragma once

// The Sort Benchmark's record: 100 bytes, of which the first 10 are the key.

#include <zlib.h>

#include <cstdint>
#include <string_view>

inline constexpr size_t kRecordSize = 100;
inline constexpr size_t kKeySize = 10;

// Returns the CRC-32 of `record`. The sum over all records does not depend on their order.
inline int64_t ComputeChecksum(std::string_view record) {
  return static_cast<int64_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(record.data()), record.size()));
}
