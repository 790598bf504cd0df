#include "table/csv/row_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "common/base/text.h"
#include "table/csv/quote_errors.h"

namespace faro::table {
namespace {

[[gnu::always_inline]] inline void SetValue(Value& value, const CsvRow& fields,
                                            size_t field_index) {
  const bool is_present = field_index < fields.size();
  value.kind = is_present ? Value::Kind::kText : Value::Kind::kMissing;
  value.text = is_present ? fields[field_index] : std::string_view();
}

bool HasValueBeyond(const CsvRow& fields, size_t width) {
  if (fields.size() > kMaxColumns) return true;  // Fields beyond the limit are not stored.
  for (size_t field_index = width; field_index < fields.size(); ++field_index) {
    if (!fields[field_index].empty()) return true;
  }
  return false;
}

std::string_view DescribeAmbiguity(RowKind kind) {
  if (kind == RowKind::kTotal) return "looks like a total of other rows, or a remark below one";
  if (kind == RowKind::kHeaderOrValue) return "is either a value or a repeated header";
  return "ends the table with fewer fields than the header, like a footer or a truncated row";
}

}  // namespace

CsvRowReader::CsvRowReader(CsvRequest request, size_t table_column_count,
                           std::string line_terminator)
    : request_(std::move(request)),
      table_column_count_(table_column_count),
      line_terminator_(std::move(line_terminator)),
      values_(request_.format.columns.size() + table_column_count) {
  row_.values = values_;
}

RowReader::FileRangeInfo CsvRowReader::Open(const FileRange& file_range, ReadLimit read_limit) {
  file_range_ = &file_range;
  if (path_ != file_range.path) ReadLayout(file_range);
  layout_.Open(file_range, parser_, read_limit == ReadLimit::kFileEnd);

  FileRangeInfo info{.is_at_file_start = file_range.begin <= layout_.first_row};
  if (file_range.begin == 0) {
    info.notes = layout_.warnings;
    skipped_.titles += layout_.title_rows;
    skipped_.blank += layout_.blank_rows;
    skipped_.comments += layout_.comment_rows;
  }
  return info;
}

bool CsvRowReader::Advance() {
  if (!AdvanceCsvRow()) return false;
  const CsvRow& fields = csv_row();

  Value* value = values_.data();
  for (const size_t field_index : layout_.columns) SetValue(*value++, fields, field_index);
  for (size_t index = 0; index < table_column_count_; ++index) SetValue(*value++, fields, index);

  row_.bytes = fields.text();
  if (row_.bytes.back() != layout_.dialect.line_end || replaces_line_terminator_) [[unlikely]] {
    NormalizeLineTerminator();
  }
  row_.offset = fields.offset();
  row_.is_beyond_file_range = row_.offset >= file_range_->end;
  row_.field_count = fields.size();
  return true;
}

void CsvRowReader::NormalizeLineTerminator() {
  if (replaces_line_terminator_) {
    terminated_row_.assign(StripLineTerminator(row_.bytes)).append(line_terminator_);
  } else {
    terminated_row_ = layout_.TerminateLine(row_.bytes);
  }
  row_.bytes = terminated_row_;
}

void CsvRowReader::CountSkippedLine() {
  if (!OwnsRow()) return;
  if (csv_row().is_comment()) {
    CheckComment();
    ++skipped_.comments;
  } else {
    ++skipped_.blank;
  }
}

void CsvRowReader::CheckQuotes() {
  const CsvRow& row = csv_row();
  if (request_.format.quoted_newlines || file_range_->is_sample ||
      !HasLikelyStrayQuotes(row, layout_.dialect, layout_.names.size())) {
    return;
  }
  if (!IsOftenUnquoted(layout_.dialect) && !EnclosesRecordText(row, layout_.dialect) &&
      classifier_->HasMultilineValues(*file_range_)) {
    return;
  }
  throw BadInput(fmt::format(
      "{}: a quote opens in this line and closes in a later one, though each looks like a row; "
      "pass --no-quotes if quotes are ordinary characters, or else --quoted-newlines: {}",
      file_range_->FormatLocation(row.offset()), QuoteRow(row.text())));
}

bool CsvRowReader::AdmitRow() {
  using enum TableFormat::SuspectRows;
  const TableFormat::SuspectRows action = request_.format.suspect_rows;
  // A sample's rows are approximate, and do not justify a scan of the file.
  if (file_range_->is_sample) return true;
  const RowKind kind = classifier_->Classify(*parser_, *file_range_);
  if (kind == RowKind::kRepeatedHeader && action != kKeep) {
    if (OwnsRow()) ++skipped_.repeated_headers;
    return false;
  }
  if (kind != RowKind::kRecord && action == kSkip) {
    if (OwnsRow()) ++skipped_.suspect;
    return false;
  }
  if (kind != RowKind::kRecord && action == kReject) {
    ambiguity_ = fmt::format(
        "the row {} {}; --suspect-rows skip omits such rows, and --suspect-rows keep reads "
        "them as records",
        QuoteRow(csv_row().text()), DescribeAmbiguity(kind));
    row_.ambiguity = ambiguity_;
  }
  if (csv_row().text().starts_with(kByteOrderMark) &&
      (table_column_count_ > 0 || std::ranges::contains(layout_.columns, 0U))) {
    row_.error =
        "the row starts with a byte order mark, which would become part of its first value; pass "
        "concatenated files as separate inputs";
  }
  return true;
}

void CsvRowReader::CheckExtraFields() {
  const CsvRow& fields = csv_row();
  if (!HasValueBeyond(fields, max_field_count_)) return;
  error_ = fmt::format(
      "the row {} has {}, but the table has {}; quote a value that contains the delimiter{}",
      QuoteRow(fields.text()), FormatQuantity(fields.size(), "field"),
      FormatQuantity(max_field_count_, "column"),
      table_column_count_ > 0
          ? ""
          : ", or pass --extra-fields if the columns that are read have not shifted");
  row_.error = error_;
}

// A log repeats its header line whenever the server starts, possibly with different names.
void CsvRowReader::CheckComment() const {
  const std::string_view comment = StripLineTerminator(csv_row().text());
  const std::string_view header_line = StripLineTerminator(layout_.header);
  if (layout_.marker.size() > 1 && comment.starts_with(layout_.marker) &&
      TrimWhitespace(comment) != TrimWhitespace(header_line)) {
    throw BadInput(fmt::format("{}: this line, {}, names other columns than the header, {}",
                               file_range_->FormatLocation(csv_row().offset()), QuoteText(comment),
                               QuoteText(header_line)));
  }
}

void CsvRowReader::ReadLayout(const FileRange& file_range) {
  layout_ = ReadCsvLayout(file_range, request_);
  path_ = file_range.path;
  classifier_.emplace(layout_);
  replaces_line_terminator_ =
      !line_terminator_.empty() && line_terminator_.back() != layout_.dialect.line_end;

  const TableFormat& format = request_.format;
  const bool allows_extra_fields = format.extra_fields || format.row_names == false ||
                                   format.header == TableFormat::Header::kNone;
  max_field_count_ = allows_extra_fields ? SIZE_MAX : layout_.width;
  if (table_column_count_ > 0) max_field_count_ = table_column_count_;

  schema_.columns.clear();
  for (size_t column = 0; column < layout_.columns.size(); ++column) {
    schema_.columns.push_back(request_.DescribeColumn(
        column, layout_.GetColumnLabel(column), layout_.columns[column], table_column_count_));
  }
}

void CsvRowReader::ThrowBadCsvError(const BadCsv& error) const {
  throw BadInput(fmt::format("{}: {}", file_range_->FormatLocation(error.offset),
                             ExplainBadCsv(error, layout_.dialect)));
}

}  // namespace faro::table
