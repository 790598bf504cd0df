#pragma once

#include <array>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "engine/arena.h"
#include "faro/internal/copy.h"

namespace faro::engine {

// Combines the values of equal keys in a hash table, in insertion order, so that fewer records need
// sorting. While keys seldom repeat, records bypass the table. A record's `route` is an opaque
// destination from the caller, and is compared as part of the key.
class CombineTable {
 public:
  using CombineFunction =
      std::function<std::string_view(std::string_view earlier, std::string_view later)>;
  using OutputFunction =
      std::function<void(uint32_t route, std::string_view key, std::string_view value)>;

  CombineTable(size_t memory, CombineFunction combine, OutputFunction output);

  void Add(uint32_t route, std::string_view key, std::string_view value) {
    if (bypass_count_ > 0 || key.size() + value.size() > sizeof(PendingRecord::bytes))
        [[unlikely]] {
      return AddUnbatched(route, key, value);
    }
    PendingRecord& record = pending_[pending_count_++];
    record.route = route;
    record.key_size = key.size();
    record.value_size = value.size();
    internal::CopyBytes(internal::CopyBytes(record.bytes.data(), key), value);
    if (pending_count_ == pending_.size()) CombinePending();
  }

  // Passes all buffered records to `output`, and clears the table.
  void Flush();

 private:
  // An entry's header. In the arena, the key and the value follow it.
  struct Entry {
    uint32_t route;
    uint32_t key_size : 31;
    uint32_t has_moved : 1;  // Whether a larger entry has replaced this one.
    uint32_t value_size;
    uint32_t value_capacity;  // The bytes allocated for the value.

    char* key() { return reinterpret_cast<char*>(this + 1); }
    std::string_view value() { return {key() + key_size, value_size}; }
  };
  struct Slot {
    uint32_t hash;
    uint32_t end;  // The arena offset of the end of the Entry; 0 if the slot is free.
  };
  // A small record that is buffered, so that records are combined in batches.
  struct PendingRecord {
    uint32_t hash;
    uint32_t route;
    uint32_t key_size;
    uint32_t value_size;
    std::array<char, 240> bytes;

    std::string_view key() const { return {bytes.data(), key_size}; }
    std::string_view value() const { return {bytes.data() + key_size, value_size}; }
  };

  void CombinePending();
  void AddUnbatched(uint32_t route, std::string_view key, std::string_view value);
  void CombineRecord(uint32_t hash, uint32_t route, std::string_view key, std::string_view value);
  void Insert(Slot& slot, uint32_t route, std::string_view key, std::string_view value);
  // Allocates an entry and points `slot` at it. Returns false if the memory budget is exhausted.
  bool TryStoreEntry(Slot& slot, uint32_t route, std::string_view key, std::string_view value,
                     size_t value_capacity);
  void Resize(size_t slots);
  void FlushEntries();
  Entry& GetEntry(const Slot& slot) const {
    return reinterpret_cast<Entry*>(entries_.data() + slot.end)[-1];
  }

  CombineFunction combine_;
  OutputFunction output_;
  std::unique_ptr<Arena> slot_memory_;
  std::span<Slot> slots_;
  Arena entries_;  // Sized to the whole budget; the slots' share is never touched.
  size_t used_ = 0;
  size_t max_used_ = 0;
  uint64_t key_count_ = 0;
  uint64_t combine_count_ = 0;
  uint64_t bypass_count_ = 0;  // The number of records that will bypass the table.

  std::array<PendingRecord, 32> pending_{};
  size_t pending_count_ = 0;
};

}  // namespace faro::engine
