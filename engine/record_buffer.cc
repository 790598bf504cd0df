#include "engine/record_buffer.h"

#include <algorithm>

#include "common/base/error.h"

namespace faro::engine {
namespace {

constexpr size_t kPrefixSize = 11;
constexpr uint64_t kTruncatedKeyMarker = kPrefixSize + 1;
// Sorted records are scattered across the arena, so each is prefetched this many entries ahead.
constexpr size_t kPrefetchDistance = 16;

size_t ComputeCommonPrefixSize(std::string_view a, std::string_view b) {
  if (b.starts_with(a)) return a.size();
  return std::ranges::mismatch(a, b).in1 - a.begin();
}

}  // namespace

RecordBuffer::RecordBuffer(const Config& config, uint32_t partitions)
    : config_(config),
      // Sorting with a comparator needs 50% more memory per entry.
      arena_(config.comparator ? config.memory.sort_buffer / 3 * 2 : config.memory.sort_buffer),
      entries_(arena_, partitions) {}

bool RecordBuffer::Add(uint32_t partition, std::string_view key, std::string_view value) {
  const size_t position = record_bytes_ + ComputeEncodedSize(key, value);
  if (position + entries_.used_bytes() > arena_.size()) return false;
  char* const start = arena_.data() + arena_.size() - position;
  EncodeRecord(start, key, value);
  const Entry entry = MakeEntry(DecodeRecord(start), 0, position);
  if (!entries_.Push(partition, entry, arena_.size() - position)) return false;
  record_bytes_ = position;
  return true;
}

Spill RecordBuffer::SortInto(RunWriter& writer) {
  Spill spill;
  for (const std::span<Entry> entries : entries_.TakePartitions()) {
    if (config_.comparator) {
      SortByComparator(entries);
      for (size_t i = 0; i < entries.size(); ++i) {
        PrefetchRecord(entries, i);
        Write(entries.subspan(i, 1), writer);
      }
    } else {
      SortAndWriteByBytes(entries, 0, 0, writer);
    }
    spill.push_back(writer.EndRun());
  }
  record_bytes_ = 0;
  return spill;
}

[[gnu::always_inline]] inline RecordBuffer::Entry RecordBuffer::MakeEntry(const RecordView& record,
                                                                          size_t depth,
                                                                          uint32_t position) {
  const char* const bytes = record.data + depth;
  const size_t size = record.key_size - depth;
  const uint64_t tail = LoadPrefix(bytes + 8, std::clamp<size_t>(size, 8, kPrefixSize) - 8);
  return {.lo = tail | std::min(size, kTruncatedKeyMarker) << 32 | position,
          .hi = LoadPrefix(bytes, size)};
}

[[gnu::always_inline]] inline void RecordBuffer::PrefetchRecord(std::span<Entry> entries,
                                                                size_t index) const {
  const char* const start =
      GetRecordData(entries[std::min(index + kPrefetchDistance, entries.size() - 1)]);
  __builtin_prefetch(start);
  __builtin_prefetch(start + 64);
  __builtin_prefetch(start + 127);
}

inline void RecordBuffer::Write(std::span<Entry> entries, RunWriter& writer) const {
  for (const Entry& entry : entries) writer.Add(DecodeRecord(GetRecordData(entry)));
}

// Ties are resolved just before they are written, so that each record is loaded from memory once.
void RecordBuffer::SortAndWriteByBytes(std::span<Entry> entries, size_t depth, int level,
                                       RunWriter& writer) const {
  if (!std::is_sorted(entries.begin(), entries.end())) {
    sorter_(entries.data(), entries.size(), hwy::SortAscending());
  }
  for (size_t first = 0, end = 0; first < entries.size(); first = end) {
    const uint64_t high = entries[first].hi;
    const uint64_t low = entries[first].lo >> 32;
    const bool is_whole_key = (low & 0xff) != kTruncatedKeyMarker;
    do {
      PrefetchRecord(entries, end++);
    } while (!is_whole_key && end < entries.size() && entries[end].hi == high &&
             entries[end].lo >> 32 == low);
    const std::span<Entry> ties = entries.subspan(first, end - first);
    ties.size() == 1 ? Write(ties, writer)
                     : SortAndWriteTies(ties, depth + kPrefixSize, level + 1, writer);
  }
}

void RecordBuffer::SortAndWriteTies(std::span<Entry> entries, size_t depth, int level,
                                    RunWriter& writer) const {
  const auto get_key_suffix = [&](const Entry& entry) {
    return DecodeRecord(GetRecordData(entry)).key().substr(depth);
  };
  constexpr int kMaxRecursionLevel = 32;
  if (entries.size() <= 4 || level == kMaxRecursionLevel) {
    std::ranges::sort(entries, [&](const Entry& a, const Entry& b) {
      const int order = get_key_suffix(a).compare(get_key_suffix(b));
      return order != 0 ? order < 0 : a.lo < b.lo;
    });
    return Write(entries, writer);
  }

  // Skips the longest common prefix of the remaining key bytes, and sorts on the bytes after it.
  std::string_view common_prefix = get_key_suffix(entries.front());
  for (size_t i = 1; i < entries.size() && !common_prefix.empty(); ++i) {
    common_prefix =
        common_prefix.substr(0, ComputeCommonPrefixSize(common_prefix, get_key_suffix(entries[i])));
  }
  depth += common_prefix.size();
  for (Entry& entry : entries) {
    entry = MakeEntry(DecodeRecord(GetRecordData(entry)), depth, static_cast<uint32_t>(entry.lo));
  }
  SortAndWriteByBytes(entries, depth, level, writer);
}

// A merge sort, because std::sort may run out of bounds with an inconsistent comparator.
void RecordBuffer::SortByComparator(std::span<Entry> entries) const {
  const auto is_less = [&](uint32_t a, uint32_t b) {
    return config_.comparator(DecodeRecord(GetRecordData(a)).key(),
                              DecodeRecord(GetRecordData(b)).key()) < 0;
  };
  const size_t count = entries.size();
  std::vector<uint32_t> sorted(count);
  std::vector<uint32_t> merged(count);
  for (size_t i = 0; i < count; ++i) sorted[i] = static_cast<uint32_t>(entries[i].lo);
  for (size_t width = 1; width < count; width *= 2, sorted.swap(merged)) {
    const auto get_pointer = [&](size_t index) { return sorted.data() + std::min(index, count); };
    for (size_t i = 0; i < count; i += 2 * width) {
      std::merge(get_pointer(i), get_pointer(i + width), get_pointer(i + width),
                 get_pointer(i + 2 * width), &merged[i], is_less);
    }
  }
  if (!std::is_sorted(sorted.begin(), sorted.end(), is_less)) {
    throw Error(ErrorKind::kBadInput,
                "the job's sort comparator is inconsistent: it is not a strict weak ordering");
  }
  for (size_t i = 0; i < count; ++i) entries[i].lo = sorted[i];
}

}  // namespace faro::engine
