#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "table/parquet/bytes.h"

namespace faro::table::parquet {

// Collects the distinct values of a chunk's pages, while dictionary encoding saves space.
class DictionaryBuilder {
 public:
  // `width` is a Type::width.
  explicit DictionaryBuilder(uint32_t width) : width_(width) {}

  // Sets `indexes` to the dictionary index of each value in `plain` (see plain_values.h). If that
  // would not save space, restores the previous entries and returns false, as do all later calls.
  bool TryEncodePage(std::string_view plain, std::vector<uint32_t>& indexes);

  uint32_t size() const { return count_; }
  uint32_t index_width() const;
  // The dictionary's values, in index order.
  std::string_view plain() const { return plain_.view(); }
  uint64_t GetMemoryUsage() const { return plain_.size() + slots_.size() * sizeof(Slot); }

 private:
  struct Slot {
    uint32_t hash = 0;
    uint32_t index_plus_one = 0;  // 0 if the slot is empty.
    uint32_t start = 0;           // Offset in `plain_`.
  };

  // Returns false if the dictionary would exceed `max_size` bytes.
  bool IndexValues(std::string_view plain, size_t max_size, std::vector<uint32_t>& indexes);
  Slot& FindSlot(std::string_view raw, uint32_t hash);
  void Grow();

  uint32_t width_;
  bool is_closed_ = false;
  uint32_t count_ = 0;
  Bytes plain_;
  std::vector<Slot> slots_;  // A power-of-two hash table, at most half full.
};

}  // namespace faro::table::parquet
