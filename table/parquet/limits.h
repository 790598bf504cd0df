#pragma once

// The reader's resource limits, and the errors for a file that exceeds them or is corrupt.
// docs/formats.md documents the limits.

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "common/base/bytes.h"
#include "common/base/text.h"

namespace faro::table::parquet {

inline constexpr uint64_t kMaxFooterSize = 256 * kMiB;
// Limits the key-value metadata, and separately the full names of all columns.
inline constexpr uint64_t kMaxFooterTextSize = 32 * kMiB;
inline constexpr uint32_t kMaxRowGroups = 1'000'000;
inline constexpr uint32_t kMaxSchemaDepth = 100;  // Ensures that a level fits in a byte.
inline constexpr uint64_t kMaxPageSize = kGiB;
inline constexpr uint64_t kMaxPageMemory = 2 * kGiB;  // For all columns at once.
inline constexpr uint32_t kMaxDecimalDigits = 1000;

// The message omits the file's name. The caller that knows the location adds it.
struct ReadError : std::runtime_error {
  using runtime_error::runtime_error;
};

[[noreturn]] inline void ThrowCorruptFileError(std::string_view cause) {
  throw ReadError("the file is corrupt: " + std::string(cause));
}

[[noreturn, gnu::cold]] inline void ThrowTruncatedPageError(uint64_t required_size,
                                                            uint64_t remaining_size) {
  ThrowCorruptFileError(
      fmt::format("a page is truncated: {} bytes are required, but only {} remain", required_size,
                  remaining_size));
}

[[noreturn]] inline void ThrowInconsistentLeavesError() {
  ThrowCorruptFileError("the leaves of a nested value have inconsistent levels");
}

[[noreturn]] inline void ThrowRowTooLargeError(uint64_t max_record) {
  throw ReadError("a row is larger than " + FormatSize(max_record) +
                  "; raise --max-record to read it");
}

}  // namespace faro::table::parquet
