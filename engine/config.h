#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <string_view>

namespace faro::engine {

// A custom order for encoded keys. If empty, keys are compared as bytes.
using KeyComparator = std::function<std::weak_ordering(std::string_view, std::string_view)>;

// The allocation of one task's memory budget. Sorting and merging never happen at the same time.
struct MemoryPlan {
  size_t sort_buffer = 0;
  size_t merge_buffers = 0;
  size_t block_size = 0;

  // Divides `budget`, after reserving memory for the in-flight copies of a record of `max_record`
  // bytes.
  static MemoryPlan FromBudget(uint64_t budget, uint64_t max_record);
};

struct Config {
  MemoryPlan memory;
  // Not 0 if every record is a key of this many bytes, at most 16, and no value.
  uint16_t key_width = 0;
  KeyComparator comparator;
  bool compresses_runs = false;
};

}  // namespace faro::engine
