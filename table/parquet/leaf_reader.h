#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "table/parquet/bytes.h"
#include "table/parquet/page_reader.h"

namespace faro::table::parquet {

// Reads one leaf row by row, decoding in batches. Throws BadInput, with the file and column, for a
// corrupt page, and ReadError for a row that is too large.
class LeafReader {
 public:
  LeafReader(SharedReaderState& shared, const Leaf& leaf);

  // Estimates the memory of one of `column_count` readers, excluding its pages.
  static size_t EstimateBatchMemory(size_t column_count);

  void Start(const Chunk& chunk);
  void SkipRows(uint64_t count);
  void AdvanceRow() {
    if (is_repeated_) return AdvanceRepeatedRow();
    AdvanceEntry();
  }
  // Throws BadInput if entries remain. Call it after the chunk's last row.
  void CheckEnded() const;

  // The definition level of the row's first entry.
  uint8_t definition() const { return definition_; }
  // has_value() and raw() apply only to a leaf that is not within a repeated node.
  bool has_value() const { return definition_ == max_definition_; }
  std::string_view raw() const { return raw_; }
  // Returns the current row's entries, in the format described in entries.h.
  std::string_view GetRowEntries();

  uint32_t leaf_index() const { return leaf_.node().first_leaf; }

 private:
  void AdvanceEntry() {
    if (next_entry_ == batch_size_) [[unlikely]] {
      DecodeLevels();
    }
    definition_ = definitions_[next_entry_++];
    if (!has_value()) return;
    if (next_value_ == value_count_) [[unlikely]] {
      DecodeValues();
    }
    raw_ = values_[next_value_++];
  }

  void SkipEntries(uint64_t count);
  void AdvanceRepeatedRow();
  // Returns the repetition level of the next entry, or 0 at the end of the chunk.
  uint8_t PeekRepetition();
  bool is_at_end() const;
  void DecodeLevels();
  void DecodeValues();
  [[noreturn]] void ThrowColumnError(std::string_view cause) const;

  uint32_t next_entry_ = 0;
  uint32_t batch_size_ = 0;
  uint32_t next_value_ = 0;
  uint32_t value_count_ = 0;
  uint8_t definition_ = 0;
  uint8_t max_definition_;
  bool is_repeated_;
  std::string_view raw_;
  std::vector<uint8_t> definitions_;
  std::vector<std::string_view> values_;
  std::vector<uint8_t> repetitions_;
  uint32_t undecoded_values_ = 0;  // In the current batch.

  SharedReaderState& shared_;
  const Leaf& leaf_;
  // The definition level of an element of each repeated node, indexed by repetition level.
  std::vector<uint8_t> element_definitions_;
  PageReader pages_;
  PageReader::Page page_;  // page_.entry_count excludes the current and earlier batches.
  std::unique_ptr<ValueDecoder> decoder_;
  Bytes entries_;  // The current row's serialized entries.
};

}  // namespace faro::table::parquet
