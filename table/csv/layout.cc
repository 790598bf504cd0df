#include "table/csv/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/base/text.h"
#include "table/column_names.h"
#include "table/csv/delimiter.h"
#include "table/csv/header_search.h"

namespace faro {
namespace table {
namespace {

// Returns the delimiter that an Excel line such as sep=; declares.
std::optional<char> ParseSepLine(std::string_view line) {
  line = line.substr(0, line.find_last_not_of("\r\n") + 1);
  if (line.size() == 7 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, 5);
  if (line.size() != 5 || NormalizeColumnName(line.substr(0, 4)) != "sep=") return std::nullopt;
  if (std::string_view(",;|\t :^~").find(line.back()) == std::string_view::npos)
    return std::nullopt;
  return line.back();
}

class LayoutReader {
 public:
  LayoutReader(const FileRange& file_range, const CsvRequest& request)
      : file_range_(file_range),
        request_(request),
        format_(request.format),
        preamble_(file_range, format_) {}

  CsvLayout Read() && {
    layout_.line_terminator = preamble_.line_terminator();
    layout_.dialect = preamble_.MakeDialect(format_.delimiter.value_or(','));
    layout_.has_byte_order_mark =
        preamble_.file().ReadAt(0, kByteOrderMark.size()) == kByteOrderMark;
    cursor_.offset = preamble_.SkipLines(layout_.has_byte_order_mark ? kByteOrderMark.size() : 0,
                                         file_range_.skip_lines);
    SkipPreamble();

    layout_.is_empty = preamble_.ReadLineAt(cursor_.offset).empty();
    if (!layout_.is_empty) {
      std::optional<FoundHeader> header;
      if (may_have_header()) header = FindHeader(preamble_, request_, cursor_, last_comments_);
      if (header) {
        ApplyHeader(std::move(*header));
      } else {
        InferLayoutFromFirstRow();
      }
      const std::string_view delimiter(&layout_.dialect.delimiter,
                                       layout_.dialect.has_delimiter ? 1 : 0);
      preamble_.SkipBlankLinesAndComments(cursor_, delimiter);
    }
    layout_.first_row = cursor_.offset;
    layout_.title_rows = cursor_.titles;
    layout_.blank_rows = cursor_.blank;
    layout_.comment_rows = cursor_.comments;
    return std::move(layout_);
  }

 private:
  bool may_have_header() const { return format_.header != TableFormat::Header::kNone; }

  // Skips the blank lines, comments and sep= lines, which are recognizable without knowing the
  // columns.
  void SkipPreamble() {
    for (;;) {
      const std::string delimiters =
          may_have_header() || preamble_.is_delimiter_explicit() ? preamble_.delimiters() : ",";
      if (preamble_.SkipBlankLine(cursor_, delimiters)) continue;

      const std::optional<char> declared_delimiter =
          ParseSepLine(preamble_.ReadLineAt(cursor_.offset));
      if (declared_delimiter && !preamble_.is_delimiter_explicit())
        preamble_.SetExplicitDelimiter(*declared_delimiter);
      const PreambleCursor before = cursor_;
      if (RetainComment()) {
        last_comments_ = {before};  // Retained comments below a header would become records.
      } else if (preamble_.SkipComment(cursor_)) {
        if (last_comments_.size() == kMaxSniffedRows) last_comments_.erase(last_comments_.begin());
        last_comments_.push_back(before);
      } else if (declared_delimiter) {
        cursor_.offset = preamble_.SkipLines(cursor_.offset, 1);
        ++cursor_.titles;
        last_comments_.clear();
      } else {
        return;
      }
    }
  }

  bool RetainComment() {
    const std::string_view line = preamble_.ReadLineAt(cursor_.offset);
    const auto starts_line = [&](const std::string& prefix) {
      return !prefix.empty() && line.starts_with(prefix);
    };
    if (!starts_line(format_.comment) &&
        std::ranges::none_of(format_.extra_comment_prefixes, starts_line)) {
      return false;
    }
    const uint64_t end = preamble_.SkipLines(cursor_.offset, 1);
    if (layout_.comments.size() + (end - cursor_.offset) > preamble_.max_header_bytes()) {
      throw BadInput(fmt::format(
          "{}: the leading comments exceed the limit of {} for --comment; raise "
          "--max-record, or skip them with --skip-comments",
          file_range_.FormatLocation(cursor_.offset), FormatSize(preamble_.max_header_bytes())));
    }
    layout_.comments += layout_.TerminateLine(preamble_.file().CopyBytes(cursor_.offset, end));
    cursor_.offset = end;
    cursor_.retained_comment_bytes = layout_.comments.size();
    return true;
  }

  void ApplyHeader(FoundHeader found) {
    HeaderRow& row = found.row;
    cursor_ = found.cursor;
    cursor_.offset = row.end;
    layout_.comments.resize(cursor_.retained_comment_bytes);
    layout_.header = layout_.TerminateLine(preamble_.file().CopyBytes(row.offset, row.end));
    layout_.dialect.delimiter = row.delimiter;
    for (size_t column = 0; column < format_.columns.size(); ++column) {
      layout_.columns.push_back(FindIndexInHeader(row, GetNameInHeader(row, request_, column)));
    }
    if (row.field_count == 1 && !preamble_.is_delimiter_explicit()) {
      ApplyDelimiter(ChooseDelimiterForSingleNameHeader(preamble_, format_, row.end));
    }
    if (row.field_count == 1) {
      const RowShapes shapes = preamble_.ReadRowShapes(row.end, layout_.dialect.delimiter);
      layout_.has_numeric_rows = 2 * std::ranges::count_if(shapes.rows(), &RowShape::has_number) >
                                 std::ssize(shapes.rows());
    }
    if (!format_.row_names && !format_.extra_fields) CheckNoRowNames(row);

    layout_.marker = std::move(row.marker);
    layout_.names = std::move(row.fields);
    layout_.width = layout_.names.size();
  }

  size_t FindIndexInHeader(const HeaderRow& row, const std::string& column) {
    const std::vector<size_t> indices = FindColumnIndices(column, row.fields, row.fields.size());
    if (indices.size() > 1) {
      throw BadInput(
          fmt::format("{}: columns {} and {} are both named {}; specify the key as a position",
                      file_range_.FormatLocation(row.offset), indices[0] + 1, indices[1] + 1,
                      QuoteText(column)));
    }
    return indices.front();
  }

  // R omits the name of the row-name column from the header. Rows that each contain an unquoted
  // delimiter look the same, so the user must choose.
  void CheckNoRowNames(const HeaderRow& header) {
    const bool uses_names =
        request_.reads_all_values() || !std::ranges::all_of(format_.columns, ParseColumnPosition);
    if (!uses_names || !layout_.dialect.has_delimiter) return;
    const RowShapes below = preamble_.ReadRowShapes(header.end, layout_.dialect.delimiter);
    const size_t width = header.fields.size() + 1;
    const auto has_full_width = [&](const RowShape& row) { return row.extent == width; };
    if (below.rows().size() < 2 || below.GetCommonWidth() != width ||
        std::ranges::none_of(below.rows(), has_full_width)) {
      return;
    }
    throw BadInput(fmt::format(
        "{}: the rows have one field more than the header, {}; pass --row-names yes if they start "
        "with row names, as R writes them, or --row-names no if a value contains the delimiter, {}",
        file_range_.FormatLocation(header.offset), header.excerpt,
        layout_.dialect.delimiter == CsvDialect::kBlanks
            ? "a blank"
            : FormatDelimiter(layout_.dialect.delimiter)));
  }

  void InferLayoutFromFirstRow() {
    size_t required_width = 0;
    for (const std::string& column : format_.columns) {
      const size_t position = ParseColumnPosition(column);
      if (position > kMaxColumns) {
        throw BadInput(
            fmt::format("there is no column {}: a table has at most {}", position, kMaxColumns));
      }
      layout_.columns.push_back(position != 0 ? position - 1 : layout_.columns.size());
      required_width = std::max(required_width, layout_.columns.back() + 1);
    }
    ApplyDelimiter(ChooseDelimiter(preamble_, format_, cursor_.offset, required_width));
    if (may_have_header()) layout_.width = std::max(layout_.width, required_width);
  }

  void ApplyDelimiter(DelimiterChoice choice) {
    layout_.dialect.delimiter = choice.delimiter;
    if (choice.is_one_column) layout_.dialect.has_delimiter = false;
    layout_.width = choice.width;
    if (!choice.warning.empty()) layout_.warnings.push_back(std::move(choice.warning));
  }

  const FileRange& file_range_;
  const CsvRequest& request_;
  const TableFormat& format_;
  PreambleReader preamble_;
  PreambleCursor cursor_;
  std::vector<PreambleCursor> last_comments_;  // Candidates for the header.
  CsvLayout layout_;
};

}  // namespace

CsvLayout ReadCsvLayout(const FileRange& file_range, const CsvRequest& request) {
  return LayoutReader(file_range, request).Read();
}

}  // namespace table

TableLayout TableLayout::Read(const FileRange& file_range, const TableFormat& format) {
  return table::ReadCsvLayout(file_range, {.format = format});
}

std::string TableLayout::TerminateLine(std::string_view line) const {
  if (line.ends_with(dialect.line_end)) return std::string(line);
  return std::string(line) + (line.ends_with('\r') ? "\n" : line_terminator);
}

std::string TableLayout::GetColumnLabel(size_t column) const {
  const size_t field_index = columns[column];
  return field_index < names.size() && !names[field_index].empty()
             ? names[field_index]
             : std::to_string(field_index + 1);
}

void TableLayout::Open(const FileRange& file_range, std::optional<CsvReader>& rows,
                       bool to_file_end) const {
  rows.reset();
  CsvReader::Range range = GetCsvRange(file_range, first_row);
  if (is_empty || range.begin >= range.end) return;
  if (to_file_end) range.end = UINT64_MAX;
  // A sample may start inside quotes, so its read size must be bounded.
  if (file_range.is_sample) range.max_record = std::min<uint64_t>(range.max_record, 1 << 20);
  range.max_fields = table::kMaxColumns;
  rows.emplace(file_range.Open(range.begin), dialect, range);
}

}  // namespace faro
