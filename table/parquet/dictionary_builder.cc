#include "table/parquet/dictionary_builder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "common/base/hash.h"
#include "table/parquet/plain_values.h"

namespace faro::table::parquet {

bool DictionaryBuilder::TryEncodePage(std::string_view plain, std::vector<uint32_t>& indexes) {
  if (is_closed_) return false;
  constexpr size_t kMaxDictionarySize = 512 * kKiB;
  const size_t size_before = plain_.size();
  const uint32_t count_before = count_;
  if (IndexValues(plain, std::min(kMaxDictionarySize, size_before + plain.size() / 2), indexes)) {
    return true;
  }
  is_closed_ = true;
  plain_.Truncate(size_before);
  count_ = count_before;
  slots_ = std::vector<Slot>();
  return false;
}

uint32_t DictionaryBuilder::index_width() const { return std::bit_width((count_ - 1) | 1); }

bool DictionaryBuilder::IndexValues(std::string_view plain, size_t max_size,
                                    std::vector<uint32_t>& indexes) {
  indexes.clear();
  std::string_view previous;
  for (const char* cursor = plain.data(); cursor != plain.end();) {
    const char* const start = cursor;
    const std::string_view raw = ReadPlainValue(width_, cursor);
    // Sorted rows often repeat a value.
    if (!indexes.empty() && raw == previous) {
      indexes.push_back(indexes.back());
      continue;
    }
    previous = raw;
    if (2 * size_t{count_} >= slots_.size()) Grow();
    const auto hash = static_cast<uint32_t>(HashBytes(raw));
    Slot& slot = FindSlot(raw, hash);
    if (slot.index_plus_one == 0) {
      if (plain_.size() + (cursor - start) > max_size) return false;
      slot = {hash, ++count_, static_cast<uint32_t>(plain_.size())};
      plain_.Append({start, cursor});
    }
    indexes.push_back(slot.index_plus_one - 1);
  }
  return true;
}

DictionaryBuilder::Slot& DictionaryBuilder::FindSlot(std::string_view raw, uint32_t hash) {
  for (size_t slot_index = hash;; ++slot_index) {
    Slot& slot = slots_[slot_index & (slots_.size() - 1)];
    if (slot.index_plus_one == 0) return slot;
    const char* cursor = plain_.data() + slot.start;
    if (slot.hash == hash && ReadPlainValue(width_, cursor) == raw) return slot;
  }
}

void DictionaryBuilder::Grow() {
  const size_t size = std::max<size_t>(2 * slots_.size(), 8);
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
    if (slot.index_plus_one == 0) continue;
    size_t slot_index = slot.hash;
    while (slots_[slot_index & (size - 1)].index_plus_one != 0) ++slot_index;
    slots_[slot_index & (size - 1)] = slot;
  }
}

}  // namespace faro::table::parquet
