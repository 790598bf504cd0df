#include "engine/combine_table.h"

#include <algorithm>
#include <utility>

#include "common/base/bytes.h"
#include "common/base/hash.h"

namespace faro::engine {
namespace {

constexpr size_t kCacheLine = 64;

size_t AlignSize(size_t size) { return (size + 3) / 4 * 4; }

// Most keys fit in a Head, and are then hashed and compared with no branch on their size. Every key
// here is padded, or longer than a Head.
inline uint32_t HashKey(std::string_view key) {
  if (key.size() > sizeof(KeyPrefix16)) return static_cast<uint32_t>(HashBytes(key));
  const auto [low, high] = LoadKeyPrefix16(key);
  const auto mix_bits = [](uint64_t a, uint64_t b) {
    const __uint128_t product = __uint128_t{a} * b;
    return static_cast<uint64_t>(product ^ product >> 64);
  };
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  return static_cast<uint32_t>(
      mix_bits(mix_bits(low ^ kGoldenRatio, kGoldenRatio) ^ high, kGoldenRatio + key.size()));
}

inline bool AreKeysEqual(std::string_view a, std::string_view b) {
  return a.size() > sizeof(KeyPrefix16)
             ? a == b
             : a.size() == b.size() && LoadKeyPrefix16(a) == LoadKeyPrefix16(b);
}

}  // namespace

CombineTable::CombineTable(size_t memory, CombineFunction combine, OutputFunction output)
    : combine_(std::move(combine)), output_(std::move(output)), entries_(memory) {
  Resize(std::min<size_t>(std::bit_floor(memory / 4 / sizeof(Slot)), 1024));
}

void CombineTable::Flush() {
  CombinePending();
  FlushEntries();
}

void CombineTable::AddUnbatched(uint32_t route, std::string_view key, std::string_view value) {
  CombinePending();
  if (bypass_count_ > 0) {
    FlushEntries();  // Records in the table must be output before those that bypass it.
    --bypass_count_;
    return output_(route, key, value);
  }
  std::array<char, sizeof(KeyPrefix16)> padded{};
  if (key.size() <= padded.size()) key = {padded.data(), key.copy(padded.data(), key.size())};
  CombineRecord(HashKey(key), route, key, value);
}

// Prefetches in separate loops, so that the processor overlaps the cache misses of many records.
void CombineTable::CombinePending() {
  const std::span records = std::span(pending_).first(std::exchange(pending_count_, 0));
  for (PendingRecord& record : records) record.hash = HashKey(record.key());
  const size_t mask = slots_.size() - 1;
  for (const PendingRecord& record : records) __builtin_prefetch(&slots_[record.hash & mask]);
  for (const PendingRecord& record : records) {
    // Most keys are found at the first or second probe.
    const bool is_second = slots_[record.hash & mask].hash != record.hash;
    const char* const key = entries_.data() + slots_[(record.hash + is_second) & mask].end;
    __builtin_prefetch(key - sizeof(Entry));
    __builtin_prefetch(key + sizeof(KeyPrefix16) - 1);
    // The combined value is usually about as large as the new value.
    const size_t size = record.key_size + record.value_size;
    if (size <= sizeof(KeyPrefix16)) continue;
    for (size_t at = kCacheLine; at < size; at += kCacheLine) __builtin_prefetch(key + at);
    __builtin_prefetch(key + size - 1);
  }
  for (const PendingRecord& record : records)
    CombineRecord(record.hash, record.route, record.key(), record.value());
}

[[gnu::always_inline]] inline void CombineTable::CombineRecord(uint32_t hash, uint32_t route,
                                                               std::string_view key,
                                                               std::string_view value) {
  size_t index = hash & (slots_.size() - 1);
  for (; slots_[index].end != 0; index = (index + 1) & (slots_.size() - 1)) {
    Entry& entry = GetEntry(slots_[index]);
    if (slots_[index].hash != hash || entry.route != route ||
        !AreKeysEqual({entry.key(), entry.key_size}, key))
      continue;
    ++combine_count_;
    const std::string_view combined = combine_(entry.value(), value);
    if (combined.size() <= entry.value_capacity) {
      entry.value_size = combined.size();
      internal::CopyBytes(entry.key() + entry.key_size, combined);
      return;
    }
    entry.has_moved = true;
    if (TryStoreEntry(slots_[index], route, key, combined, 2 * combined.size())) return;
    output_(route, key, combined);
    return FlushEntries();
  }
  slots_[index].hash = hash;
  Insert(slots_[index], route, key, value);
}

void CombineTable::Insert(Slot& slot, uint32_t route, std::string_view key,
                          std::string_view value) {
  if (!TryStoreEntry(slot, route, key, value, value.size())) {
    output_(route, key, value);
  } else if (++key_count_ <= slots_.size() / 2) {
    return;
  } else if (max_used_ + 3 * slots_.size_bytes() <= entries_.size()) {
    // The old slot array and the new one, which is twice as large, both fit.
    return Resize(2 * slots_.size());
  }
  if (combine_count_ < key_count_ / 2) bypass_count_ = 16 * key_count_;
  FlushEntries();
}

bool CombineTable::TryStoreEntry(Slot& slot, uint32_t route, std::string_view key,
                                 std::string_view value, size_t value_capacity) {
  const size_t size = sizeof(Entry) + AlignSize(key.size() + value_capacity);
  if (used_ + size + slots_.size_bytes() > entries_.size()) return false;
  slot.end = std::exchange(used_, used_ + size) + sizeof(Entry);
  max_used_ = std::max(max_used_, used_);
  Entry& entry =
      GetEntry(slot) = {route, static_cast<uint32_t>(key.size()), false,
                        static_cast<uint32_t>(value.size()), static_cast<uint32_t>(value_capacity)};
  internal::CopyBytes(internal::CopyBytes(entry.key(), key), value);
  return true;
}

void CombineTable::Resize(size_t slots) {
  const auto old_memory =
      std::exchange(slot_memory_, std::make_unique<Arena>(slots * sizeof(Slot)));
  for (const Slot& slot : std::exchange(slots_, {slot_memory_->data<Slot>(), slots})) {
    if (slot.end == 0) continue;
    size_t index = slot.hash & (slots_.size() - 1);
    while (slots_[index].end != 0) index = (index + 1) & (slots_.size() - 1);
    slots_[index] = slot;
  }
}

void CombineTable::FlushEntries() {
  if (used_ == 0) return;
  for (size_t at = 0; at < used_;) {
    Entry& entry = *reinterpret_cast<Entry*>(entries_.data() + at);
    if (!entry.has_moved) output_(entry.route, {entry.key(), entry.key_size}, entry.value());
    at += sizeof(Entry) + AlignSize(size_t{entry.key_size} + entry.value_capacity);
  }
  std::ranges::fill(slots_, Slot{});
  used_ = key_count_ = combine_count_ = 0;
}

}  // namespace faro::engine
