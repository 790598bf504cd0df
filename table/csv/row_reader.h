#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/csv/layout.h"
#include "table/csv/row_classifier.h"
#include "table/row_reader.h"

namespace faro::table {

class CsvRowReader final : public RowReader {
 public:
  // The values of the first `table_column_count` columns follow the named ones. `line_terminator`
  // is TablePlan::line_terminator.
  explicit CsvRowReader(CsvRequest request, size_t table_column_count = 0,
                        std::string line_terminator = "");

  FileRangeInfo Open(const FileRange& file_range, ReadLimit read_limit) override;
  bool Advance() override;
  std::string FormatLocation() const override { return file_range_->FormatLocation(row_.offset); }

  // Like Advance, for a caller that reads values from csv_row(). Sets only the `error` and
  // `ambiguity` of current().
  [[gnu::always_inline]] bool AdvanceCsvRow() {
    if (!parser_) return false;
    row_.error = row_.ambiguity = {};
    try {
      while (parser_->Advance()) {
        const CsvRow& row = csv_row();
        if (row.is_blank() || row.is_comment()) [[unlikely]] {
          CountSkippedLine();
          continue;
        }
        if (row.has_quoted_line_break()) [[unlikely]]
          CheckQuotes();
        if (classifier_->NeedsClassification(row) && !AdmitRow()) continue;
        if (row.size() > max_field_count_) [[unlikely]]
          CheckExtraFields();
        return true;
      }
    } catch (const BadCsv& error) {
      if (!file_range_->is_sample)
        ThrowBadCsvError(error);  // A sample may have started inside quotes.
    }
    return false;
  }
  const CsvRow& csv_row() const { return parser_->current(); }
  const CsvLayout& layout() const { return layout_; }

 private:
  void ReadLayout(const FileRange& file_range);
  void CountSkippedLine();
  void CheckComment() const;
  void CheckQuotes();
  // Classifies the current row. Returns false if the row must be skipped.
  bool AdmitRow();
  void CheckExtraFields();
  // Whether this range's reader counts the current row when skipping it.
  bool OwnsRow() const { return csv_row().offset() < file_range_->end && !file_range_->is_sample; }
  void NormalizeLineTerminator();
  [[noreturn]] void ThrowBadCsvError(const BadCsv& error) const;

  CsvRequest request_;
  size_t table_column_count_;
  std::string line_terminator_;

  const FileRange* file_range_ = nullptr;
  std::optional<std::string> path_;  // The file that `layout_` describes.
  CsvLayout layout_;
  std::optional<RowClassifier> classifier_;
  size_t max_field_count_ = SIZE_MAX;
  bool replaces_line_terminator_ = false;
  std::optional<CsvReader> parser_;

  std::vector<Value> values_;
  std::string error_;
  std::string ambiguity_;
  std::string terminated_row_;
};

}  // namespace faro::table
