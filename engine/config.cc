#include "engine/config.h"

#include <algorithm>

#include "common/base/bytes.h"

namespace faro::engine {

MemoryPlan MemoryPlan::FromBudget(uint64_t budget, uint64_t max_record) {
  // Three copies are in flight: the line, its encoded key and the block being written; or the
  // group's key, the decoded key and that block. Their first 16 MiB count as the process's
  // overhead.
  const uint64_t in_flight = 3 * max_record - std::min(3 * max_record, 16 * kMiB);
  const uint64_t usable = std::max(budget / 4, budget - std::min(budget, in_flight));
  return {.sort_buffer = std::min(usable, 2 * kGiB),  // Buffer offsets have 32 bits.
          .merge_buffers = usable,
          .block_size = std::clamp(budget / 256, 2 * kKiB, 64 * kKiB)};
}

}  // namespace faro::engine
