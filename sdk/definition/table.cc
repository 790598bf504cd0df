// Delimited inputs: their options, their prescan and their row reader.

#include "faro/table.h"

#include <fmt/core.h>

#include <cctype>

#include "common/base/text.h"
#include "sdk/definition/error_context.h"
#include "sdk/definition/job_definition.h"
#include "table/csv/row_reader.h"

namespace faro {
namespace {

class SplitRows final : public TableRows {
 public:
  SplitRows(JobBase& job, FileRanges& file_ranges, const TableFormat& format)
      : job_(job),
        file_ranges_(file_ranges),
        reader_({.format = format}),
        records_(job.Counter("map_input_records")) {}

  bool Advance() override {
    row_.reset();
    while (!reader_.AdvanceCsvRow()) {
      if (!file_ranges_.Advance()) return false;
      Open(file_ranges_.current());
    }
    RequireRecord();
    row_.emplace(reader_.csv_row(), reader_.layout());
    records_.Add();
    return true;
  }
  const TableRow& current() const override { return *row_; }

  // Rethrows the exception being handled, with the current row's location if there is a row.
  [[noreturn]] void Rethrow(const std::exception& error) const {
    if (!row_ || file_ranges_.current().is_sample) throw;
    internal::RethrowWithContext(error, [&] {
      return internal::FormatLineError(
          file_ranges_.current().FormatLocation(reader_.csv_row().offset()), row_->text(),
          error.what(), reader_.layout().header.empty() && internal::IsBadInput(error));
    });
  }

 private:
  void RequireRecord() const {
    const table::Row& row = reader_.current();
    if (row.error.empty() && row.ambiguity.empty()) return;
    const FileRange& file_range = file_ranges_.current();
    if (file_range.is_sample) return;
    throw BadInput(fmt::format("{}: {}", file_range.FormatLocation(reader_.csv_row().offset()),
                               row.error.empty() ? row.ambiguity : row.error));
  }

  void Open(const FileRange& file_range) {
    const auto info = reader_.Open(file_range, table::RowReader::ReadLimit::kFileRangeEnd);
    if (const uint64_t title_row_count = reader_.layout().title_rows;
        file_range.begin == 0 && title_row_count > 0) {
      job_.task().AddNote(fmt::format("note: left out {} above the header of {}",
                                      FormatQuantity(title_row_count, "row"), file_range.name));
    }
    for (const std::string& note : info.notes) job_.task().AddNote(note);
  }

  JobBase& job_;
  FileRanges& file_ranges_;
  table::CsvRowReader reader_;  // The public TableRow wraps this reader's CSV types.
  const Counter records_;
  std::optional<TableRow> row_;
};

}  // namespace

void TableFormat::ReadParams(JobBase& job) {
  if (const auto text = job.OptionalParam<std::string>(
          "delimiter", "A character, tab, blank or none (default: the header's)")) {
    std::string lowercase_text;
    FoldCase(*text, lowercase_text);
    if (lowercase_text == "tab" || lowercase_text == "\\t") {
      delimiter = '\t';
    } else if (lowercase_text == "blank") {
      delimiter = CsvDialect::kBlanks;
    } else if (lowercase_text == "none") {
      has_delimiter = false;
    } else if (text->size() == 1 && text->find_first_of("\"\r\n") == std::string::npos) {
      delimiter = text->front();
    } else {
      job.RejectParam("delimiter",
                      QuoteText(*text) + " is not one ASCII character, tab, blank or none");
    }
  }
  if (job.Param("no-quotes", false, "Quotes are ordinary characters")) quotes = false;
  if (job.Param("quoted-newlines", false, "Quotes that hold whole lines are no stray ones")) {
    quoted_newlines = true;
    if (!quotes) job.RejectParam("quoted-newlines", "excludes --no-quotes");
  }
  if (job.Param("backslashes", false, "A backslash escapes the next character, as in MySQL")) {
    backslashes = true;
    if (delimiter == '\\') job.RejectParam("backslashes", "needs another --delimiter");
  }
  const std::vector<std::string> comment_prefixes =
      job.Params("skip-comments", "Leave out all lines that start with this character");
  for (const std::string& comment_prefix : comment_prefixes) {
    const bool is_punctuation =
        comment_prefix.size() == 1 &&
        std::ispunct(static_cast<unsigned char>(comment_prefix.front())) != 0;
    if (!is_punctuation || comment_prefix == "\"" || comment_prefix == "\\" ||
        comment_prefix != comment_prefixes.front()) {
      job.RejectParam("skip-comments", "takes one punctuation character, such as '#'");
    }
    skipped_comment = comment_prefix.front();
    if (delimiter == skipped_comment) job.RejectParam("skip-comments", "is also the delimiter");
  }
  if (const auto row_names_value = job.OptionalParam<std::string>(
          "row-names", "yes or no: rows start with a field that the header lacks, as in R")) {
    if (*row_names_value != "yes" && *row_names_value != "no")
      job.RejectParam("row-names", QuoteText(*row_names_value) + " is not yes or no");
    row_names = *row_names_value == "yes";
  }
  if (job.Param("extra-fields", false, "Rows may have more fields than the header")) {
    extra_fields = true;
  }
  if (const auto action = job.OptionalParam<std::string>(
          "suspect-rows", "keep or skip: rows that look like totals, footers or headers")) {
    if (*action != "keep" && *action != "skip") job.RejectParam("suspect-rows", "is keep or skip");
    suspect_rows = *action == "keep" ? SuspectRows::kKeep : SuspectRows::kSkip;
  }
}

void RawJob::MapTable(std::string_view input, TableFormat format,
                      std::function<void(TableRows&, RawEmitter&)> map) {
  if (format.columns.empty()) RejectArguments("the job reads a table, but names no column");
  format.ReadParams(*this);
  auto& tables = definition().tables;
  const TableFormat& input_format = tables[std::string(input)] = std::move(format);

  const auto scan_range = [&tables](const FileRange& file_range) {
    const auto found = tables.find(std::string(file_range.input));
    if (found == tables.end()) return std::string(kCsvRangeMetadataSize, 0);
    const TableLayout layout = TableLayout::Read(file_range, found->second);
    return ScanCsv(file_range, layout.dialect, layout.first_row);
  };
  Prescan(scan_range, [](std::span<std::string> range_metadata_list) {
    ResolveCsv(range_metadata_list);
    return "";
  });
  MapFileRanges(
      input, [this, &input_format, map = std::move(map)](FileRanges& file_ranges, RawEmitter& out) {
        SplitRows rows(*this, file_ranges, input_format);
        try {
          map(rows, out);
        } catch (const std::exception& error) {
          rows.Rethrow(error);
        }
      });
}

}  // namespace faro
