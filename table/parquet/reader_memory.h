#pragma once

#include <cstdint>
#include <span>

#include "table/parquet/footer.h"

namespace faro::table::parquet {

// Estimates the peak memory of a reader of `leaves`. The footer has no page sizes, so the estimate
// uses the first pages of each leaf's largest chunk.
uint64_t EstimateReaderMemory(const FileBytes& file, const Footer& footer,
                              std::span<const uint32_t> leaves);

}  // namespace faro::table::parquet
