#pragma once

// CSV and other delimited files, with optional title rows, any common delimiter, and columns in any
// order. faro/csv.h defines the row grammar.

#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "faro/csv.h"
#include "faro/fields.h"

namespace faro {

class JobBase;

// The columns and parsing options that a job requests for a file.
struct TableFormat {
  // Reads the user's --delimiter, --no-quotes, --quoted-newlines, --backslashes, --skip-comments,
  // --row-names, --extra-fields and --suspect-rows.
  void ReadParams(JobBase& job);

  // The columns to read. Each is a name (matched exactly, or else ignoring case) or a position from
  // 1.
  std::vector<std::string> columns;
  // The header is the first row among the first 20 that has all of `columns`. With kOptional, a
  // file without a header has the columns in the order of `columns`.
  enum class Header { kRequired, kOptional, kNone } header = Header::kRequired;

  std::optional<char> delimiter;  // If unset, detected from the header or the first row.
  bool quotes = true;
  bool numbers_have_commas = false;
  std::string comment;                              // The prefix of leading comment lines.
  std::vector<std::string> extra_comment_prefixes;  // Alternatives to `comment`.

  // As in CsvDialect.
  bool has_delimiter = true;
  bool backslashes = false;
  char skipped_comment = '\0';
  // If true, a quoted field that spans whole lines is accepted, and not reported as a stray quote.
  bool quoted_newlines = false;
  // Whether rows start with a field that the header lacks, as R writes them. If this is unset, a
  // file that appears to have such a field is rejected.
  std::optional<bool> row_names;
  // Whether a row may have values beyond the header's columns. Otherwise it is a bad record.
  bool extra_fields = false;
  // The handling of a row that may be a total, a footer or a repeated header.
  enum class SuspectRows { kReject, kKeep, kSkip } suspect_rows = SuspectRows::kReject;
  // Whether the user passed --header or --no-header.
  bool is_header_declared = false;
};

// The dialect and columns of a file, as detected from its preamble.
struct TableLayout {
  // Throws BadInput if the file is not delimited text, or lacks one of `format.columns`.
  static TableLayout Read(const FileRange& file_range, const TableFormat& format);

  CsvDialect dialect;
  std::string line_terminator = "\n";
  bool has_byte_order_mark = false;
  std::string comments;

  bool is_empty = false;           // There is neither a header nor a row.
  std::string header;              // Includes the line terminator.
  std::vector<std::string> names;  // The header's column names.
  std::vector<size_t> columns;     // The zero-based field index of each format column.
  uint64_t first_row = 0;          // The offset of the first record.

  // The counts of rows that precede `first_row`.
  uint64_t title_rows = 0;
  uint64_t blank_rows = 0;

  // Notes for the user on the delimiter that was inferred.
  std::vector<std::string> warnings;

  // Initializes `rows` to read the records of `file_range`, whose file has been prescanned, or
  // resets it if there are none. With `to_file_end`, the reader continues past the end of the
  // range.
  void Open(const FileRange& file_range, std::optional<CsvReader>& rows,
            bool to_file_end = false) const;
  // Returns `line` with a line terminator appended if it has none, as a file's last line may.
  std::string TerminateLine(std::string_view line) const;
  // Returns the name of the format's column at index `column`, or its position if it has no name.
  std::string GetColumnLabel(size_t column) const;
};

namespace internal {

template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

template <class T>
concept CsvValue = FieldType<T> || (Optional<T> && FieldType<typename T::value_type>);

}  // namespace internal

// A record's values in the columns that the job requested. Views are valid as long as the row.
class TableRow {
 public:
  TableRow(const CsvRow& row, const TableLayout& layout) : row_(row), layout_(layout) {}

  // Get and As throw BadRecord if a value is missing or is not of the requested type. For a
  // std::optional, an empty or missing field gives nullopt.
  template <FieldType T = std::string_view>
  T Get(size_t column) const {
    try {
      if (layout_.columns.at(column) >= row_.size()) throw BadRecord("the row ends before it");
      const std::string_view text = row_[layout_.columns[column]];
      if constexpr (std::is_arithmetic_v<T>) {
        return get<0>(Parse<T>(text, '\n'));
      } else {
        return T(text);
      }
    } catch (const BadRecord& error) {
      throw BadRecord("column " + QuoteText(layout_.GetColumnLabel(column)) + ": " + error.what());
    }
  }
  template <internal::Optional T>
  T Get(size_t column) const {
    const size_t field_index = layout_.columns.at(column);
    if (field_index >= row_.size() || row_[field_index].empty()) return std::nullopt;
    return Get<typename T::value_type>(column);
  }
  template <internal::CsvValue... T>
  std::tuple<T...> As() const {
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return std::tuple<T...>{Get<T>(I)...};
    }(std::index_sequence_for<T...>());
  }

  // The raw row, including its line terminator if it has one.
  std::string_view text() const { return row_.text(); }

 private:
  friend class internal::SanitizerCopy;

  const CsvRow& row_;
  const TableLayout& layout_;
};

// The records of a map task's split. Blank rows and repeated headers are left out.
class TableRows : public Stream<TableRows, const TableRow> {
 public:
  virtual bool Advance() = 0;
  virtual const TableRow& current() const = 0;

 protected:
  ~TableRows() = default;
};

}  // namespace faro
