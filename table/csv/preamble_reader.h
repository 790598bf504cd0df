#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "faro/table.h"
#include "table/csv/preamble_buffer.h"
#include "table/csv/row_shapes.h"

namespace faro::table {

// A position before the first record, with counts of the rows that were skipped to reach it.
struct PreambleCursor {
  uint64_t offset = 0;
  uint64_t titles = 0;
  uint64_t blank = 0;
  uint64_t comments = 0;  // Skipped comments only.
  size_t retained_comment_bytes = 0;
};

// One row, as parsed with one candidate delimiter.
struct PreambleRow {
  uint64_t offset = 0;
  uint64_t end = 0;
  char delimiter = ',';
  size_t field_count = 0;
  std::string excerpt;  // The quoted start of the row, for a message.

  bool is_too_large = false;  // Too large for a header; `fields` is then empty.
  std::vector<std::string> fields;
  std::optional<BadCsv> error;
};

// Parses the first rows of a file whose delimiter may not be known yet.
class PreambleReader {
 public:
  // Throws BadInput if the file is not delimited text.
  PreambleReader(const FileRange& file_range, const TableFormat& format);

  const FileRange& file_range() const { return file_range_; }
  PreambleBuffer& file() { return file_; }
  const std::string& line_terminator() const { return line_terminator_; }
  // The size limit of the header, and of the retained comments above it.
  uint64_t max_header_bytes() const;

  // The candidate delimiters, in order of precedence for ties.
  const std::string& delimiters() const { return delimiters_; }
  bool is_delimiter_explicit() const { return is_delimiter_explicit_; }
  void SetExplicitDelimiter(char delimiter);
  CsvDialect MakeDialect(char delimiter) const;

  // Returns the line at `offset`, truncated if it is very long. Empty at the end of the file.
  std::string_view ReadLineAt(uint64_t offset) {
    return file_.ReadLineAt(offset, dialect_.line_end);
  }
  uint64_t SkipLines(uint64_t offset, uint64_t count) {
    return file_.SkipLines(offset, count, dialect_.line_end);
  }
  // SkipBlankLine and SkipComment advance `cursor` by one line if it is of that kind, and return
  // whether it was.
  bool SkipBlankLine(PreambleCursor& cursor, std::string_view delimiters);
  bool SkipComment(PreambleCursor& cursor);
  void SkipBlankLinesAndComments(PreambleCursor& cursor, std::string_view delimiters);

  // Whether `delimiter` could affect how the row at `offset` is parsed.
  bool MaySplitRow(uint64_t offset, char delimiter);
  PreambleRow ParseRowAt(uint64_t offset, char delimiter);
  RowShapes ReadRowShapes(uint64_t offset, char delimiter) {
    return {file_, offset, MakeDialect(delimiter)};
  }
  // Throws BadInput if `row` has more than kMaxColumns fields.
  void CheckWidth(const PreambleRow& row) const;

 private:
  const FileRange& file_range_;
  PreambleBuffer file_;
  std::string line_terminator_;
  CsvDialect dialect_;
  std::string delimiters_;
  bool is_delimiter_explicit_ = false;
};

// Returns the name of `delimiter` for a message.
std::string FormatDelimiter(char delimiter);

}  // namespace faro::table
