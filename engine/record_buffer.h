#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include "engine/buckets.h"
#include "engine/config.h"
#include "engine/map_output_file.h"
#include "engine/run_writer.h"

namespace faro::engine {

// The sort buffer for variable-size records. Records fill the arena from the back, and never move.
// The sort operates on a 16-byte entry per record; entries fill the arena from the front.
class RecordBuffer {
 public:
  RecordBuffer(const Config& config, uint32_t partitions);

  // Returns false if the buffer lacks the capacity for this record.
  bool Add(uint32_t partition, std::string_view key, std::string_view value);

  bool empty() const { return record_bytes_ == 0; }

  // Writes a sorted run for each partition, with equal keys in insertion order, and clears the
  // buffer.
  Spill SortInto(RunWriter& writer);

 private:
  // From the most significant byte: 11 bytes of the key, the key's remaining size from the first of
  // those bytes (12 if more than 11), and the record's position, which grows with each record
  // added.
  using Entry = hwy::uint128_t;

  static Entry MakeEntry(const RecordView& record, size_t depth, uint32_t position);
  const char* GetRecordData(uint32_t position) const {
    return arena_.data() + arena_.size() - position;
  }
  const char* GetRecordData(const Entry& entry) const {
    return GetRecordData(static_cast<uint32_t>(entry.lo));
  }

  void PrefetchRecord(std::span<Entry> entries, size_t index) const;
  void Write(std::span<Entry> entries, RunWriter& writer) const;
  // These two methods sort `entries` and write their records. All keys are equal before the offset
  // `depth`. For SortAndWriteByBytes, the entries contain the key bytes from `depth` on.
  void SortAndWriteByBytes(std::span<Entry> entries, size_t depth, int level,
                           RunWriter& writer) const;
  void SortAndWriteTies(std::span<Entry> entries, size_t depth, int level, RunWriter& writer) const;
  void SortByComparator(std::span<Entry> entries) const;

  const Config& config_;
  Arena arena_;
  Buckets<Entry> entries_;
  size_t record_bytes_ = 0;
  hwy::Sorter sorter_;
};

}  // namespace faro::engine
