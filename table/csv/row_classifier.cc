#include "table/csv/row_classifier.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "common/base/bytes.h"
#include "common/base/text.h"
#include "table/csv/quote_errors.h"
#include "table/csv/states.h"

namespace faro::table {
namespace {

// The maximum size of the remarks between a total or footer and the end of its table.
constexpr size_t kMaxRemarkBytes = 4 * kKiB;

// A file without a total in this prefix is scanned further only for a row at the end of a table.
// Otherwise every task that meets a value such as "Total" would read all preceding splits.
constexpr uint64_t kFirstTotalMaxOffset = 8 * kMiB;

// Whether the row has a number, as a total does.
bool HasDigit(const CsvRow& row) {
  return row.text().find_first_of("0123456789") != std::string_view::npos;
}

}  // namespace

std::string_view StripLineTerminator(std::string_view line) {
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

RowClassifier::RowClassifier(const CsvLayout& layout)
    : layout_(layout),
      header_line_(StripLineTerminator(layout.header)),
      filtered_begin_(layout.first_row),
      filtered_end_(layout.first_row),
      scan_offset_(layout.first_row) {
  uint16_t bit = 1;
  const auto add_suspect_prefix = [&](std::string_view prefix) {
    if (prefix.empty()) return;
    for (size_t index = 0; index < prefix_masks_.size(); ++index) {
      for (int byte = 0; byte < 256; ++byte) {
        if (index >= prefix.size() ||
            std::tolower(byte) == std::tolower(static_cast<uint8_t>(prefix[index]))) {
          prefix_masks_[index][byte] |= bit;
        }
      }
    }
    bit <<= 1;
  };
  for (const std::string_view prefix : {"sum", "\"", " ", "\t"}) add_suspect_prefix(prefix);
  add_suspect_prefix({&layout.dialect.delimiter, 1});
  add_suspect_prefix(kByteOrderMark);
  add_suspect_prefix(header_line_);
  if (!layout.names.empty()) add_suspect_prefix(layout.names.front());
}

RowKind RowClassifier::Classify(CsvReader& reader, const FileRange& file_range) {
  const CsvRow& row = reader.current();
  const bool is_filtered =
      row.offset() >= filtered_begin_ && row.offset() + row.text().size() <= filtered_end_;
  const bool has_seen_previous_row =
      row.offset() >= filtered_begin_ && row.offset() <= filtered_end_;
  if (!is_filtered) AdvanceFilter(reader);
  if (const RowKind kind = CompareWithHeader(row); kind != RowKind::kRecord) return kind;
  if (layout_.width < 2) return RowKind::kRecord;
  const bool may_be_total = !is_filtered || MayStartWithSum(row.text());
  if (may_be_total && IsTotal(reader, file_range, has_seen_total_ || !has_seen_previous_row)) {
    has_seen_total_ = true;
    return RowKind::kTotal;
  }
  if (row.size() >= layout_.names.size()) return RowKind::kRecord;

  // Records that omit their last values do not explain a line of words such as "(2 rows)".
  const size_t width = row.size() == 1 && row[0].contains(' ') ? 2 : layout_.names.size();
  const auto cached = has_short_records_.find(width);
  if (cached != has_short_records_.end() && cached->second) return RowKind::kRecord;
  return IsShortLastRow(reader) && !HasShortRecords(file_range, width) ? RowKind::kFooter
                                                                       : RowKind::kRecord;
}

void RowClassifier::AdvanceFilter(CsvReader& reader) {
  filtered_begin_ = reader.current().offset() + reader.current().text().size();
  const std::string_view ahead = reader.Peek(2 * kMaxRemarkBytes);
  // The rows that may trail a table are never filtered.
  const size_t size = ahead.size() - std::min(ahead.size(), kMaxRemarkBytes);
  filtered_end_ = filtered_begin_ + CountBytesWithoutTotal(ahead.substr(0, size));
}

bool RowClassifier::IsTotal(CsvReader& reader, const FileRange& file_range, bool may_follow_total) {
  using enum TotalLabel::Kind;
  const uint64_t offset = reader.current().offset();
  const TotalLabel::Kind label = FindTotalLabel(reader.current()).kind;
  if (label == kCertain) return HasDigit(reader.current());
  if (label == kLikely || label == kPossible) {
    ScanTotals(file_range, std::min(offset, kFirstTotalMaxOffset));
    const bool has_early_total =
        !total_offsets_.empty() && total_offsets_.front() <= kFirstTotalMaxOffset;
    if (!has_early_total && !IsAtTableEnd(reader, Trailer::kRemarksAndTotals)) return false;
  } else if ((!may_follow_total && label != kMean) || !IsInFileTrailer(reader)) {
    return false;
  }
  ScanTotals(file_range, offset);
  return std::ranges::binary_search(total_offsets_, offset);
}

bool RowClassifier::IsInFileTrailer(CsvReader& reader) const {
  return reader.Peek(kMaxRemarkBytes).size() < kMaxRemarkBytes &&
         IsTrailerLine(reader.current().text(), Trailer::kRemarksAndTotals) &&
         IsAtTableEnd(reader, Trailer::kRemarksAndTotals);
}

void RowClassifier::ScanTotals(const FileRange& file_range, uint64_t offset) {
  if (offset < scan_offset_) return;
  // Doubling bounds the number of times that the file is opened.
  const uint64_t end = std::max(offset, 2 * scan_offset_);
  const bool has_more_rows = ScanFile(file_range, scan_offset_, [&](CsvReader& reader) {
    const CsvRow& row = reader.current();
    scan_offset_ = row.offset();
    if (scan_offset_ > end) return true;
    const bool is_header = CompareWithHeader(row) != RowKind::kRecord;
    follows_total_ = !is_header && IsNextTotal(reader);
    if (follows_total_) total_offsets_.push_back(row.offset());
    if (follows_total_ || is_header) {
      sums_.StartSection();
    } else {
      sums_.AddRecord(row);
    }
    return false;
  });
  if (!has_more_rows) scan_offset_ = UINT64_MAX;
}

bool RowClassifier::IsNextTotal(CsvReader& reader) const {
  using enum TotalLabel::Kind;
  const CsvRow& row = reader.current();
  const TotalLabel label = FindTotalLabel(row);
  if (label.kind == kCertain) return HasDigit(row);
  // The total of a filtered table, or of a column of rates, is not the sum of the rows above it.
  if (label.kind == kLikely && EqualsIgnoringCase(row[0], "total") && HasDigit(row) &&
      !layout_.header.empty() && IsAtTableEnd(reader, Trailer::kSingleFields)) {
    return true;
  }
  if (label.kind == kLikely || label.kind == kPossible) return sums_.MatchesRow(row, label);
  return (follows_total_ || (label.kind == kMean && sums_.MatchesRow(row, label))) &&
         IsInFileTrailer(reader);
}

bool RowClassifier::ScanFile(const FileRange& file_range, uint64_t begin,
                             const auto& predicate) const {
  CsvReader reader(
      file_range.Open(begin), layout_.dialect,
      {.begin = begin, .max_record = file_range.max_record, .max_fields = kMaxColumns});
  try {
    while (reader.Advance()) {
      const CsvRow& row = reader.current();
      if (!row.is_blank() && !row.is_comment() && predicate(reader)) return true;
    }
  } catch (const BadCsv&) {
    return false;  // The task that reads this row reports the error.
  }
  return false;
}

bool RowClassifier::HasMultilineValues(const FileRange& file_range) {
  if (!has_multiline_values_) {
    has_multiline_values_ =
        ScanFile(file_range, layout_.first_row, [this](const CsvReader& reader) {
          return reader.current().has_quoted_line_break() &&
                 !HasLikelyStrayQuotes(reader.current(), layout_.dialect, layout_.names.size());
        });
  }
  return *has_multiline_values_;
}

bool RowClassifier::HasShortRecords(const FileRange& file_range, size_t width) {
  const auto [entry, is_new] = has_short_records_.try_emplace(width);
  if (is_new) {
    entry->second = ScanFile(file_range, layout_.first_row, [&](CsvReader& reader) {
      const CsvRow& row = reader.current();
      return row.size() < width && !IsHeaderLine(row.text()) &&
             FindTotalLabel(row).kind == TotalLabel::Kind::kNone && !IsShortLastRow(reader);
    });
  }
  return entry->second;
}

bool RowClassifier::MayStartWithSum(std::string_view line) const {
  while (!line.empty() && (IsPadding(line.front()) || line.front() == '\t')) line.remove_prefix(1);
  return StartsWithIgnoringCase(line, "sum");
}

bool RowClassifier::IsDelimiterByte(char byte) const { return IsDelimiter(byte, layout_.dialect); }

bool RowClassifier::IsPadding(char byte) const {
  return byte == ' ' || byte == '"' || byte == '\r' || byte == '\n' || IsDelimiterByte(byte);
}

// A remark has no number after its first field.
bool RowClassifier::IsTrailerLine(std::string_view line, Trailer trailer) const {
  if (trailer == Trailer::kNone) return false;
  bool is_quoted = false;
  const auto first_delimiter = std::ranges::find_if(line, [&](char byte) {
    is_quoted ^= layout_.dialect.quotes && byte == '"';
    return !is_quoted && IsDelimiterByte(byte);
  });
  if (trailer == Trailer::kSingleFields) return first_delimiter == line.end();
  bool has_number = false;
  const auto is_same_field = [this](char, char next) { return !IsDelimiterByte(next); };
  for (const auto part : std::views::chunk_by(line, is_same_field)) {
    std::string_view field(part.begin(), part.end());
    const bool is_first = field.data() == line.data();
    while (!field.empty() && IsPadding(field.front())) field.remove_prefix(1);
    while (!field.empty() && IsPadding(field.back())) field.remove_suffix(1);
    if (ClassifyTotalLabel(field) != TotalLabel::Kind::kNone) return true;
    has_number |= !is_first && ParseAmount(field, '.').has_value();
  }
  return !has_number;
}

bool RowClassifier::IsHeaderLine(std::string_view line) const {
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return !header_line_.empty() && StripLineTerminator(line) == header_line_;
}

RowKind RowClassifier::CompareWithHeader(const CsvRow& row) const {
  const std::vector<std::string>& names = layout_.names;
  if (IsHeaderLine(row.text())) {
    const bool may_be_value =
        names.size() == 1 && !layout_.has_numeric_rows && !row.text().starts_with(kByteOrderMark);
    return may_be_value ? RowKind::kHeaderOrValue : RowKind::kRepeatedHeader;
  }
  if (names.size() < 2 || row.size() != names.size()) return RowKind::kRecord;
  RowKind kind = RowKind::kRepeatedHeader;
  for (size_t index = 0; index < names.size(); ++index) {
    std::string_view field = row[index];
    if (field.starts_with(kByteOrderMark)) field.remove_prefix(kByteOrderMark.size());
    if (!EqualsIgnoringCase(field, names[index])) return RowKind::kRecord;
    if (field != names[index]) kind = RowKind::kHeaderOrValue;
  }
  return kind;
}

bool RowClassifier::IsAtTableEnd(CsvReader& reader, Trailer trailer) const {
  const CsvDialect& dialect = layout_.dialect;
  std::string_view remaining = reader.Peek(kMaxRemarkBytes);
  const bool reaches_file_end = remaining.size() < kMaxRemarkBytes;
  while (!remaining.empty()) {
    const std::string_view line = remaining.substr(0, remaining.find(dialect.line_end));
    remaining.remove_prefix(std::min(line.size() + 1, remaining.size()));
    if (IsHeaderLine(line)) return true;
    const bool is_skipped =
        (dialect.comment != '\0' && line.starts_with(dialect.comment)) ||
        std::ranges::all_of(line, [this](char byte) { return IsPadding(byte); });
    if (!is_skipped && !IsTrailerLine(line, trailer)) return false;
  }
  return reaches_file_end;
}

// A footer may have several lines if each has one field.
bool RowClassifier::IsShortLastRow(CsvReader& reader) const {
  return IsAtTableEnd(reader,
                      reader.current().size() == 1 ? Trailer::kSingleFields : Trailer::kNone);
}

}  // namespace faro::table
