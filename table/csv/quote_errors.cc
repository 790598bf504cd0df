#include "table/csv/quote_errors.h"

#include <algorithm>
#include <ranges>

#include "table/csv/states.h"
#include "table/schema.h"

namespace faro::table {
namespace {

// Counts the fields of `line`, treating quotes as ordinary characters.
size_t CountFields(std::string_view line, CsvDialect dialect) {
  if (dialect.delimiter != CsvDialect::kBlanks) {
    return 1 + std::ranges::count(line, dialect.delimiter);
  }
  size_t count = 0;
  bool is_in_field = false;
  for (const char byte : line) {
    const bool is_text = !IsDelimiter(byte, dialect) && byte != '\r';
    if (is_text && !is_in_field) ++count;
    is_in_field = is_text;
  }
  return count;
}

// In a table of two columns, any line with one delimiter has the width of a row. So a quoted last
// value counts as stray quotes only if it also ends like a measure in inches.
bool MayBeMultilineLastValue(const CsvRow& row, CsvDialect dialect) {
  if (IsOftenUnquoted(dialect) || row.size() != 2) return false;
  const std::string_view value = row[1];
  return value.contains(dialect.line_end) && (value.back() < '0' || value.back() > '9');
}

}  // namespace

bool IsSpaceDelimited(CsvDialect dialect) {
  return dialect.delimiter == CsvDialect::kBlanks || dialect.delimiter == ' ';
}

std::string ExplainBadCsv(const BadCsv& error, CsvDialect dialect) {
  std::string message = error.what();
  if (!dialect.quotes || error.problem == BadCsv::Problem::kUnfinishedEscape) return message;
  if (error.has_backslash_before_quote && !dialect.backslashes) {
    return message + "; if a backslash escapes a quote in this file, pass --backslashes";
  }
  return message + "; --no-quotes makes quotes ordinary characters";
}

bool HasLikelyStrayQuotes(const CsvRow& row, CsvDialect dialect, size_t header_width) {
  // The lines of a log or a list have no fixed width to compare against.
  if (!dialect.has_delimiter) return header_width == 0;
  if (IsSpaceDelimited(dialect) && row.size() != header_width) return true;

  const bool allows_short_rows = EnclosesRecordText(row, dialect);
  size_t width = header_width;
  for (std::string_view remaining = row.text(); !remaining.empty();) {
    const std::string_view line = remaining.substr(0, remaining.find(dialect.line_end));
    remaining.remove_prefix(std::min(line.size() + 1, remaining.size()));
    if (line.find_first_not_of('\r') == std::string_view::npos) continue;
    const size_t count = CountFields(line, dialect);
    if (width == 0) width = count;
    const bool is_inner_line = line.data() != row.text().data() && !remaining.empty();
    const bool is_short_row = count < width && is_inner_line && allows_short_rows;
    if (count != width && !is_short_row) return false;
  }
  return width > 2 || (width == 2 && !MayBeMultilineLastValue(row, dialect));
}

bool EnclosesRecordText(const CsvRow& row, CsvDialect dialect) {
  if (row.size() < 3) return false;
  for (size_t index = 0; index < std::min(row.size(), kMaxColumns); ++index) {
    const std::string_view value = row[index];
    if (!value.contains(dialect.line_end) || value.contains(std::string{dialect.delimiter, ' '})) {
      continue;
    }
    const auto is_whole_row = [&](const auto& line) {
      return CountFields(std::string_view(line), dialect) == row.size();
    };
    // A row between two stray quotes is neither the first nor the last line of the value.
    const size_t first_break = value.find(dialect.line_end);
    const std::string_view inner_lines =
        value.substr(first_break, value.rfind(dialect.line_end) - first_break);
    if ((value.back() >= '0' && value.back() <= '9') ||
        std::ranges::any_of(std::views::split(inner_lines, dialect.line_end), is_whole_row)) {
      return true;
    }
  }
  return false;
}

bool IsOftenUnquoted(CsvDialect dialect) {
  return dialect.has_delimiter && (dialect.delimiter == '\t' || IsSpaceDelimited(dialect));
}

}  // namespace faro::table
