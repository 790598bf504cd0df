#pragma once

// Distinguishes records from the totals, footers and repeated headers among them. A row's kind
// depends only on its file, and not on the split that contains it.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "table/csv/layout.h"
#include "table/csv/totals.h"

namespace faro::table {

enum class RowKind {
  kRecord,
  kRepeatedHeader,
  // The remaining kinds are ambiguous.
  kHeaderOrValue,  // The row equals a single-column header, or differs from a header only in case.
  kTotal,
  kFooter,
};

// Classifies the rows of one file.
class RowClassifier {
 public:
  // `layout` must outlive the classifier.
  explicit RowClassifier(const CsvLayout& layout);

  // A fast filter: if it returns false, the row is a record.
  bool NeedsClassification(const CsvRow& row) const {
    return row.size() < layout_.names.size() || HasSuspectPrefix(row.text()) ||
           row.offset() < filtered_begin_ || row.offset() + row.text().size() > filtered_end_;
  }
  // Classifies the current row of `reader`. It may peek at later rows, and scan the file once.
  RowKind Classify(CsvReader& reader, const FileRange& file_range);

  // Whether the file has a quoted line break that cannot be the result of two stray quotes.
  bool HasMultilineValues(const FileRange& file_range);

 private:
  // The rows that may stand between a row and the end of its table.
  enum class Trailer { kNone, kSingleFields, kRemarksAndTotals };

  // Whether `line` may start like the header or like "Sum", by its first two bytes.
  bool HasSuspectPrefix(std::string_view line) const {
    return line.size() < 2 || (prefix_masks_[0][static_cast<uint8_t>(line[0])] &
                               prefix_masks_[1][static_cast<uint8_t>(line[1])]) != 0;
  }
  bool IsPadding(char byte) const;
  bool IsDelimiterByte(char byte) const;
  bool MayStartWithSum(std::string_view line) const;
  bool IsTrailerLine(std::string_view line, Trailer trailer) const;
  bool IsHeaderLine(std::string_view line) const;
  // Returns kRecord if `row` does not resemble the header.
  RowKind CompareWithHeader(const CsvRow& row) const;
  // Sets the filtered range to the bytes after the current row that lack the word "total".
  void AdvanceFilter(CsvReader& reader);
  bool IsTotal(CsvReader& reader, const FileRange& file_range, bool may_follow_total);
  // Whether the current row and all later ones are remarks or have labels.
  bool IsInFileTrailer(CsvReader& reader) const;
  // Extends `total_offsets_` to all rows that start at or before `offset`.
  void ScanTotals(const FileRange& file_range, uint64_t offset);
  // Whether the current row is a total, given the rows in `sums_`.
  bool IsNextTotal(CsvReader& reader) const;
  // Whether no record follows the current row before the end of the file or a repeated header.
  bool IsAtTableEnd(CsvReader& reader, Trailer trailer) const;
  bool IsShortLastRow(CsvReader& reader) const;
  // Whether the file has a row of fewer than `width` fields that is not at the end of its table.
  bool HasShortRecords(const FileRange& file_range, size_t width);
  // Whether `predicate` holds for the reader at any row from the offset `begin` on.
  bool ScanFile(const FileRange& file_range, uint64_t begin, const auto& predicate) const;

  const CsvLayout& layout_;
  std::string_view header_line_;
  // For each of a line's first two bytes, one bit per suspect prefix that allows that byte.
  std::array<std::array<uint16_t, 256>, 2> prefix_masks_{};
  std::map<size_t, bool> has_short_records_;  // By width.
  std::optional<bool> has_multiline_values_;
  bool has_seen_total_ = false;
  uint64_t filtered_begin_;
  uint64_t filtered_end_;

  // The state of ScanTotals.
  uint64_t scan_offset_;
  ColumnSums sums_;
  std::vector<uint64_t> total_offsets_;
  bool follows_total_ = false;
};

// Removes the CR and LF bytes at the end of `line`.
std::string_view StripLineTerminator(std::string_view line);

}  // namespace faro::table
