#include "table/csv/preamble_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "common/base/bytes.h"
#include "table/row.h"

namespace faro::table {

PreambleReader::PreambleReader(const FileRange& file_range, const TableFormat& format)
    : file_range_(file_range),
      file_(file_range),
      // A comma that belongs to the numbers must not become the delimiter.
      delimiters_(format.numbers_have_commas ? ";\t|," : ",\t;|") {
  if (const auto other = file_.DetectOtherFormat()) {
    throw BadInput(fmt::format("{}:1: the file is {}", file_range.name, *other));
  }
  line_terminator_ = file_.DetectLineTerminator(format.quotes);
  dialect_ = {.line_end = line_terminator_.back(),
              .quotes = format.quotes,
              .has_delimiter = format.has_delimiter,
              .backslashes = format.backslashes,
              .comment = format.skipped_comment};
  if (format.delimiter || !format.has_delimiter)
    SetExplicitDelimiter(format.delimiter.value_or(','));
}

uint64_t PreambleReader::max_header_bytes() const {
  return std::max(4 * kMiB, file_range_.max_record / 4);
}

void PreambleReader::SetExplicitDelimiter(char delimiter) {
  delimiters_ = {delimiter};
  is_delimiter_explicit_ = true;
}

CsvDialect PreambleReader::MakeDialect(char delimiter) const {
  CsvDialect dialect = dialect_;
  dialect.delimiter = delimiter;
  return dialect;
}

bool PreambleReader::SkipBlankLine(PreambleCursor& cursor, std::string_view delimiters) {
  const std::string_view line = ReadLineAt(cursor.offset);
  const auto is_blank = [&](char byte) {
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n' ||
           (dialect_.has_delimiter && byte != CsvDialect::kBlanks &&
            delimiters.find(byte) != std::string_view::npos);
  };
  const bool is_complete_line = line.size() < PreambleBuffer::kMaxViewSize;
  if (line.empty() || !is_complete_line || !std::ranges::all_of(line, is_blank)) return false;
  cursor.offset += line.size();
  ++cursor.blank;
  return true;
}

bool PreambleReader::SkipComment(PreambleCursor& cursor) {
  if (dialect_.comment == '\0' || !file_.ReadAt(cursor.offset, 1).starts_with(dialect_.comment)) {
    return false;
  }
  cursor.offset = SkipLines(cursor.offset, 1);
  ++cursor.comments;
  return true;
}

void PreambleReader::SkipBlankLinesAndComments(PreambleCursor& cursor,
                                               std::string_view delimiters) {
  while (SkipBlankLine(cursor, delimiters) || SkipComment(cursor)) {
  }
}

bool PreambleReader::MaySplitRow(uint64_t offset, char delimiter) {
  const std::string_view line = ReadLineAt(offset);
  return line.size() == PreambleBuffer::kMaxViewSize ||
         line.find(delimiter) != std::string_view::npos || line.find('"') != std::string_view::npos;
}

PreambleRow PreambleReader::ParseRowAt(uint64_t offset, char delimiter) {
  PreambleRow parsed{.offset = offset, .delimiter = delimiter};
  CsvDialect dialect = MakeDialect(delimiter);
  dialect.comment = '\0';  // A header may look like a comment.
  try {
    const std::unique_ptr<CsvReader> reader =
        file_.OpenCsvReader(offset, dialect, file_range_.max_record);
    reader->Advance();
    const CsvRow& row = reader->current();
    parsed.end = offset + row.text().size();
    parsed.field_count = row.size();
    parsed.excerpt = QuoteRow(row.text());
    parsed.is_too_large = row.size() > kMaxColumns || row.text().size() > max_header_bytes();
    for (size_t field_index = 0; !parsed.is_too_large && field_index < row.size(); ++field_index) {
      parsed.fields.emplace_back(row[field_index]);
    }
  } catch (const BadCsv& error) {
    parsed.error = error;
  }
  return parsed;
}

void PreambleReader::CheckWidth(const PreambleRow& row) const {
  if (row.field_count <= kMaxColumns) return;
  throw BadInput(fmt::format("{}: the row has {} fields, and a table has at most {} columns: {}",
                             file_range_.FormatLocation(row.offset), row.field_count, kMaxColumns,
                             row.excerpt));
}

std::string FormatDelimiter(char delimiter) {
  return delimiter == '\t' ? "tab" : QuoteText({&delimiter, 1});
}

}  // namespace faro::table
