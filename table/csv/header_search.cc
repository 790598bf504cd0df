#include "table/csv/header_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ranges>
#include <utility>

#include "common/base/text.h"
#include "table/column_names.h"
#include "table/csv/quote_errors.h"

namespace faro::table {
namespace {

bool HaveSameNames(const HeaderRow& a, const HeaderRow& b) {
  const auto is_same_name = [](std::string_view x, std::string_view y) {
    return NormalizeColumnName(x) == NormalizeColumnName(y);
  };
  return std::ranges::equal(a.fields, b.fields, is_same_name);
}

// Whether `rows`, which follow `title`, contain a header that cannot be a record under `title`.
bool StartsTableBelow(const RowShape& title, std::span<const RowShape> rows) {
  if (rows.empty()) return false;
  // A title that is separated by a blank row may contain any number of delimiters.
  if (rows.size() > 1 && rows[0].follows_blank && !rows[0].has_number &&
      rows[0].non_empty_count > 1 && !rows[1].follows_blank && rows[1].has_number &&
      rows[1].field_count == rows[0].field_count) {
    return true;
  }
  const auto header = std::ranges::find_if(rows, [&](const RowShape& row) {
    return row.extent > title.extent && row.non_empty_count > 1;
  });
  if (header == rows.end()) return false;
  const auto record = header + 1;
  if (record == rows.end()) return header == rows.begin() && header->follows_blank;
  if (record->field_count != header->field_count) return false;
  if (header->follows_blank && !record->follows_blank) return true;
  const bool is_padded = title.field_count == header->field_count;
  return title.extent == 1 && !header->has_number && (is_padded || record->has_number);
}

class HeaderSearch {
 public:
  HeaderSearch(PreambleReader& preamble, const CsvRequest& request)
      : preamble_(preamble), request_(request), columns_(request.format.columns) {}

  std::optional<FoundHeader> Run(const PreambleCursor& start,
                                 std::span<const PreambleCursor> comments) {
    std::optional<HeaderRow> best_match;
    size_t max_value_count = 0;
    bool follows_blank = false;
    PreambleCursor cursor = start;
    for (size_t rows = 0; rows < kMaxSniffedRows && !preamble_.ReadLineAt(cursor.offset).empty();
         ++rows) {
      HeaderRow row = ParseBestHeaderRow(cursor.offset);
      if (HasAllColumns(row) && (IsAnyColumnNamed() || !IsTitle(row))) {
        CheckHeader(row, max_value_count, follows_blank);
        return FoundHeader{std::move(row), cursor};
      }
      if (rows == 0) {
        if (std::optional<FoundHeader> found = FindHeaderInComments(comments, start.offset))
          return found;
      }

      max_value_count = std::max(max_value_count, RowShape::FromFields(row.fields).non_empty_count);
      const bool is_too_large = row.is_too_large;
      if (!best_match ||
          (!best_match->error && !is_too_large && ComputeScore(row) > ComputeScore(*best_match))) {
        best_match = std::move(row);
      }
      if (is_too_large) break;
      UpdateCommonPrefix(cursor.offset, rows == 0);
      cursor.offset = preamble_.SkipLines(cursor.offset, 1);
      ++cursor.titles;
      const uint64_t earlier_blank_rows = cursor.blank;
      preamble_.SkipBlankLinesAndComments(cursor, preamble_.delimiters());
      follows_blank = cursor.blank > earlier_blank_rows;
    }
    // A row that matches over half of the columns more likely indicates a misspelled name than a
    // record.
    if (request_.format.header == TableFormat::Header::kRequired ||
        2 * best_match->columns_found > columns_.size()) {
      ThrowHeaderNotFoundError(*best_match, !preamble_.ReadLineAt(cursor.offset).empty());
    }
    return std::nullopt;
  }

 private:
  static std::pair<size_t, size_t> ComputeScore(const HeaderRow& row) {
    return {row.columns_found, row.field_count};
  }

  bool HasAllColumns(const HeaderRow& row) const {
    return !row.error && !row.is_too_large && row.columns_found == columns_.size();
  }

  bool HasColumn(const HeaderRow& row, size_t column) const {
    return !FindColumnIndices(GetNameInHeader(row, request_, column), row.fields, row.fields.size())
                .empty();
  }

  // A position matches any row that is wide enough, so only a name identifies the header.
  bool IsAnyColumnNamed() const { return !std::ranges::all_of(columns_, ParseColumnPosition); }

  HeaderRow ParseBestHeaderRow(uint64_t offset) {
    std::optional<HeaderRow> best;
    for (const char delimiter : preamble_.delimiters()) {
      if (best && !preamble_.MaySplitRow(offset, delimiter)) continue;
      HeaderRow row{preamble_.ParseRowAt(offset, delimiter)};
      if (StartsWithMarker(row)) {
        row.marker = std::move(row.fields.front());
        row.fields.erase(row.fields.begin());
      }
      if (request_.format.row_names == true && !row.fields.empty()) {
        row.fields.emplace(row.fields.begin());
      }
      for (size_t column = 0; column < columns_.size(); ++column) {
        if (HasColumn(row, column)) ++row.columns_found;
      }
      if (!best || ComputeScore(row) > ComputeScore(*best)) best = std::move(row);
    }
    return std::move(*best);
  }

  // A token that starts with # may also be a column name, such as # for the row number. The width
  // of the rows below decides.
  bool StartsWithMarker(const PreambleRow& row) {
    if (row.fields.size() < 2 || !row.fields.front().starts_with('#')) return false;
    const std::string& first_field = row.fields.front();
    const bool is_label =
        first_field.ends_with(':') || NormalizeColumnName(first_field) == "#fields";
    if (!is_label && first_field != "#") return false;
    if (is_label && IsSpaceDelimited(preamble_.MakeDialect(row.delimiter))) return true;

    const RowShapes below = preamble_.ReadRowShapes(row.end, row.delimiter);
    if (below.rows().empty()) return is_label;
    if (is_label) return below.rows().front().field_count != row.field_count;
    return below.GetCommonWidth() + 1 == row.field_count;
  }

  // A comment is the header if it names the columns, and is as wide as the first row.
  std::optional<FoundHeader> FindHeaderInComments(std::span<const PreambleCursor> comments,
                                                  uint64_t first_row) {
    if (!IsAnyColumnNamed()) return std::nullopt;
    for (const PreambleCursor& comment : std::views::reverse(comments)) {
      HeaderRow row = ParseBestHeaderRow(comment.offset);
      if (!HasAllColumns(row) || row.end > first_row) continue;
      const bool is_labelled = row.marker.size() > 1;
      if (is_labelled ||
          preamble_.ParseRowAt(first_row, row.delimiter).field_count == row.fields.size()) {
        return FoundHeader{std::move(row), comment};
      }
    }
    return std::nullopt;
  }

  // Without a column name to search for, a title is recognized by the shape of the rows below it.
  bool IsTitle(const HeaderRow& row) {
    if (request_.format.header != TableFormat::Header::kRequired) return false;
    return std::ranges::any_of(preamble_.delimiters(), [&](char delimiter) {
      const RowShape title =
          RowShape::FromFields(preamble_.ParseRowAt(row.offset, delimiter).fields);
      if (title.field_count < row.field_count && row.delimiter != ',') return false;
      return StartsTableBelow(title, preamble_.ReadRowShapes(row.end, delimiter).rows());
    });
  }

  // Throws BadInput if `row` may be a record. `max_values_above` is the maximum number of non-empty
  // fields in any row above it.
  void CheckHeader(const HeaderRow& row, size_t max_values_above, bool follows_blank) {
    const auto throw_ambiguous_header = [&](std::string_view cause) {
      throw BadInput(fmt::format("{}: the row {} {}",
                                 preamble_.file_range().FormatLocation(row.offset), row.excerpt,
                                 cause));
    };
    if (columns_.empty() && !request_.format.is_header_declared &&
        RowShape::FromFields(row.fields).has_number) {
      throw_ambiguous_header(
          "has a number, so it may be a record and not a header; pass --header or --no-header");
    }
    if (!IsAnyColumnNamed()) return;
    CheckNotTitle(row);

    const bool follows_comments =
        !common_prefix_.empty() &&
        !preamble_.ReadLineAt(row.offset).starts_with(common_prefix_.front());
    if (max_values_above < std::max<size_t>(2, row.field_count) || follows_comments) return;
    const RowShapes below = preamble_.ReadRowShapes(row.end, row.delimiter);
    if (follows_blank && !below.rows().empty() && !below.rows().front().follows_blank) return;
    throw_ambiguous_header(fmt::format(
        "is the first that has the columns {}, but a row above it has as many values, so it may be "
        "a record; check the names, or pass --skip-lines if it is the header",
        fmt::join(columns_ | std::views::transform(QuoteText), ", ")));
  }

  // A title, or a line such as "Date,2025-01-31" above a table, may contain the column names by
  // coincidence. The real header then contains them too, and is wider or follows a blank row.
  void CheckNotTitle(const HeaderRow& found) {
    const RowShape header = RowShape::FromFields(found.fields);
    bool is_single_value = header.non_empty_count == 1;
    const RowShapes below = preamble_.ReadRowShapes(found.end, found.delimiter);
    for (const RowShape& shape : below.rows()) {
      const bool is_like_header = shape.field_count == header.field_count &&
                                  shape.extent <= header.extent && header.non_empty_count > 1;
      if (is_like_header && !shape.follows_blank) continue;

      const HeaderRow later = ParseBestHeaderRow(shape.offset);
      const RowShape later_shape = RowShape::FromFields(later.fields);
      const bool is_distinct = later_shape.extent > header.extent ||
                               (is_single_value && later_shape.non_empty_count > 1) ||
                               (shape.follows_blank && later_shape.non_empty_count > 1);
      if (is_distinct && HasAllColumns(later) && !HaveSameNames(found, later)) {
        throw BadInput(fmt::format(
            "{}: either this row, {}, or a later one, {}, could be the header; skip "
            "a title with --skip-lines, or specify the key as a position",
            preamble_.file_range().FormatLocation(found.offset), found.excerpt, later.excerpt));
      }
      if (later_shape.non_empty_count > 1) is_single_value = false;
    }
  }

  // Updates `common_prefix_`, the punctuation that all rows so far start with.
  void UpdateCommonPrefix(uint64_t offset, bool is_first) {
    const std::string_view start = preamble_.ReadLineAt(offset).substr(0, 2);
    size_t size = 0;
    while (size < start.size() &&
           std::string_view("#%/!@;*-").find(start[size]) != std::string::npos &&
           (is_first || (size < common_prefix_.size() && start[size] == common_prefix_[size]))) {
      ++size;
    }
    common_prefix_ = start.substr(0, size);
  }

  [[noreturn]] void ThrowHeaderNotFoundError(const HeaderRow& best_match, bool has_more_rows) {
    const std::string location = preamble_.file_range().FormatLocation(best_match.offset);
    if (best_match.error) {
      throw BadInput(fmt::format("{}: {}; see also --delimiter", location,
                                 ExplainBadCsv(*best_match.error, preamble_.MakeDialect(','))));
    }
    preamble_.CheckWidth(best_match);
    if (best_match.is_too_large) {
      throw BadInput(fmt::format(
          "{}: the row is too long for a header, which has at most {}; see --max-record, "
          "--skip-lines and --no-header: {}",
          location, FormatSize(preamble_.max_header_bytes()), best_match.excerpt));
    }

    size_t missing = 0;
    while (HasColumn(best_match, missing)) ++missing;
    const std::string& column = columns_[missing];
    std::vector<std::string> quoted_names;
    for (size_t i = 0; i < std::min<size_t>(best_match.fields.size(), 50); ++i) {
      quoted_names.push_back(QuoteText(best_match.fields[i]));
    }
    throw BadInput(
        fmt::format("{}: there is no column {} in the first {} rows; this row has {}{}{}", location,
                    QuoteText(column), kMaxSniffedRows, fmt::join(quoted_names, ", "),
                    DescribeLikelyCause(best_match, column, has_more_rows),
                    column.find(':') != std::string::npos
                        ? "; valid types include text, nocase, natural, number or time"
                        : ""));
  }

  std::string DescribeLikelyCause(const HeaderRow& best_match, const std::string& column,
                                  bool has_more_rows) const {
    if (has_more_rows && !common_prefix_.empty()) {
      if (request_.remaining_columns == Projection::RemainingColumns::kBytes) {
        return fmt::format(
            "; all of them start with {0}, and --comment '{0}' keeps such lines above the header",
            common_prefix_);
      }
      return fmt::format("; all of them start with {0}, and --skip-comments '{0}' skips such lines",
                         common_prefix_.front());
    }
    if (!IsAscii(column) && !std::ranges::all_of(best_match.fields, IsUtf8)) {
      return "; the file is not UTF-8, so convert it, as with iconv -f WINDOWS-1252 -t UTF-8, or "
             "specify the column as a position";
    }
    if (best_match.fields.size() == 1) return "; --delimiter names another delimiter";
    return has_more_rows ? "; --skip-lines skips a longer title" : "";
  }

  PreambleReader& preamble_;
  const CsvRequest& request_;
  const std::vector<std::string>& columns_;
  std::string common_prefix_;
};

}  // namespace

std::optional<FoundHeader> FindHeader(PreambleReader& preamble, const CsvRequest& request,
                                      PreambleCursor start,
                                      std::span<const PreambleCursor> comments) {
  return HeaderSearch(preamble, request).Run(start, comments);
}

const std::string& GetNameInHeader(const HeaderRow& header, const CsvRequest& request,
                                   size_t column) {
  const bool is_literal = column < request.literals.size() && !request.literals[column].empty() &&
                          std::ranges::count(header.fields, request.literals[column]) > 0;
  return is_literal ? request.literals[column] : request.format.columns[column];
}

}  // namespace faro::table
