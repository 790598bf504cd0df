#pragma once

// Delimited text with RFC 4180 quoting. A field may be surrounded by spaces, and a quote inside an
// unquoted field is a literal character.

#include <memory>
#include <string>
#include <vector>

#include "faro/errors.h"
#include "faro/file_ranges.h"

namespace faro {

namespace internal {
class SanitizerCopy;
}

struct CsvDialect {
  static constexpr char kBlanks = '\0';  // As a delimiter: any run of spaces and tabs.

  char delimiter = ',';
  char line_end = '\n';  // '\n' also matches CRLF. The alternative is '\r'.
  bool quotes = true;
  bool has_delimiter = true;  // If false, each row is a single field.
  // A backslash escapes the next byte, inside or outside quotes; \n, \r, \t and \0 are as in C.
  bool backslashes = false;
  char comment = '\0';  // The first character of comment lines; '\0' for none.

  bool operator==(const CsvDialect&) const = default;
};

// Thrown for a row that cannot be parsed.
struct BadCsv : BadRecord {
  enum class Problem { kTextAfterQuote, kUnclosedQuote, kTooLong, kUnfinishedEscape };

  BadCsv(Problem which, uint64_t at, std::string_view row);

  Problem problem;
  uint64_t offset;  // The byte offset in the file.
  bool has_backslash_before_quote = false;
};

class CsvRow {
 public:
  // The raw row, including its line terminator if it has one.
  std::string_view text() const { return text_; }
  uint64_t offset() const { return offset_; }

  size_t size() const { return size_; }
  // Returns the field at `index` without quotes or surrounding spaces. Valid as long as the row.
  std::string_view operator[](size_t index) const {
    const FieldSpan& span = field_spans_[index];
    std::string_view field(text_.data() + span.begin, text_.data() + span.end);
    if (span.form >= FieldSpan::kEscaped) [[unlikely]]
      return Unescape(index, field);
    if (span.form == FieldSpan::kBare) {
      while (field.starts_with(' ')) field.remove_prefix(1);
      while (field.ends_with(' ')) field.remove_suffix(1);
    }
    return field;
  }

  // Whether the row contains only delimiters and whitespace.
  bool is_blank() const {
    for (const char c : text_) {
      if (c != delimiter_ && c != ' ' && c != '\t' && c != '\r' && c != '\n') return false;
    }
    return true;
  }
  // Whether the row is a comment line, which has no fields.
  bool is_comment() const { return is_comment_; }
  // Whether the row has a line break inside quotes.
  bool has_quoted_line_break() const { return has_quoted_line_break_; }

 private:
  friend class CsvReader;
  friend class internal::SanitizerCopy;

  struct FieldSpan {
    uint32_t begin;
    uint32_t end;
    enum : uint32_t { kBare, kQuoted, kEscaped, kBareBackslashed, kQuotedBackslashed } form;
  };

  std::string_view Unescape(size_t index, std::string_view field) const;

  std::string_view text_;
  uint64_t offset_ = 0;
  char delimiter_ = ' ';
  bool is_comment_ = false;
  bool has_quoted_line_break_ = false;
  size_t size_ = 0;
  std::vector<FieldSpan> field_spans_;
  mutable std::string unescaped_;  // Each field is at the same offset as in `text_`.
};

// The parser state at a byte offset. The meaning of a quote depends on all preceding bytes.
enum class CsvState : char {
  kRowStart,
  kFieldStart,
  kUnquoted,
  kQuoted,
  kAfterQuote,
  kAfterBackslash,
  kQuotedAfterBackslash,
  kComment
};

class CsvReader : public Stream<CsvReader, const CsvRow> {
 public:
  struct Range {
    uint64_t begin = 0;  // The file offset at which `bytes` starts.
    uint64_t end = UINT64_MAX;
    CsvState state = CsvState::kRowStart;  // The parser state at `begin`.
    uint64_t max_record = UINT32_MAX;
    size_t max_fields = SIZE_MAX;  // Later fields are counted, but must not be accessed.
  };

  // Reads the rows that start in the range. Advance throws BadCsv.
  CsvReader(std::unique_ptr<ByteStream> bytes, CsvDialect dialect, Range range);
  ~CsvReader();

  bool Advance();
  const CsvRow& current() const { return row_; }
  // Returns the `size` bytes after the current row, or fewer at the end of the file. It invalidates
  // the views that current() has returned.
  std::string_view Peek(size_t size);

 private:
  class Scanner;

  uint64_t ReadQuoted(uint64_t field, uint64_t quote, CsvRow::FieldSpan& span);
  void ReadComment();
  void MarkBackslashes();

  CsvDialect dialect_;
  Range range_;
  std::unique_ptr<Scanner> scanner_;
  uint64_t next_row_;
  CsvRow row_;
};

// Parsing a split file correctly requires a prescan: ScanCsv computes the metadata of one file
// range, and ResolveCsv converts all the metadata into each range's initial parser state. Both use
// only a fixed-size prefix of the metadata, whose size follows. `first_row` is the offset of the
// file's first row.
inline constexpr size_t kCsvRangeMetadataSize = 6;
std::string ScanCsv(const FileRange& file_range, CsvDialect dialect, uint64_t first_row);
void ResolveCsv(std::span<std::string> range_metadata_list);
// Returns the reader range for a range of a prescanned file. For a sample it is only an estimate.
CsvReader::Range GetCsvRange(const FileRange& file_range, uint64_t first_row);

}  // namespace faro
