#include "table/csv/delimiter.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "common/base/text.h"

namespace faro::table {
namespace {

// Scores how well a delimiter parses the first rows. Members are compared in declaration order.
struct DelimiterScore {
  size_t required_field_count = 0;  // The number of required fields that the first row has.
  bool splits_all_rows = false;
  bool has_uniform_width = false;
  bool is_not_in_numbers = false;
  size_t field_count = 0;

  auto operator<=>(const DelimiterScore&) const = default;
};

struct DelimiterCandidate {
  PreambleRow first_row;
  DelimiterScore score;
};

DelimiterCandidate EvaluateDelimiter(PreambleReader& preamble, const TableFormat& format,
                                     uint64_t offset, size_t required_width, char delimiter) {
  DelimiterCandidate candidate{preamble.ParseRowAt(offset, delimiter)};
  const size_t count = candidate.first_row.field_count;
  candidate.score = {.required_field_count = std::min(count, required_width), .field_count = count};
  if (count <= 1 || preamble.is_delimiter_explicit()) return candidate;

  const RowShapes shapes = preamble.ReadRowShapes(offset, delimiter);
  candidate.score.splits_all_rows = shapes.AreAllRowsSplit();
  candidate.score.has_uniform_width =
      candidate.score.splits_all_rows && shapes.GetCommonWidth() != 0;
  candidate.score.is_not_in_numbers = delimiter != ',' || !format.numbers_have_commas;
  return candidate;
}

// Values often contain commas, but rarely a tab in every row. So a tab that splits all rows need
// not yield the most fields.
bool IsBetterCandidate(const DelimiterCandidate& candidate, const DelimiterCandidate& best) {
  const auto compute_rank = [](const DelimiterCandidate& evaluated) {
    DelimiterScore score = evaluated.score;
    if (evaluated.first_row.delimiter == '\t' && score.splits_all_rows)
      score.field_count = SIZE_MAX;
    return score;
  };
  return compute_rank(candidate) > compute_rank(best);
}

bool ContainsOtherDelimiter(const PreambleRow& row) {
  return std::ranges::any_of(row.fields, [](const std::string& field) {
    return field.find_first_of(",\t;| ") != std::string::npos;
  });
}

bool IsSplitByAnyDelimiter(PreambleReader& preamble, const TableFormat& format, uint64_t offset) {
  return std::ranges::any_of(preamble.delimiters(), [&](char delimiter) {
    return (delimiter != ',' || !format.numbers_have_commas) &&
           preamble.ReadRowShapes(offset, delimiter).IsAnyRowSplit();
  });
}

// Whether each line is one value, though `first_row` contains a delimiter. Throws BadInput if the
// file may also be a table with short rows.
bool IsSingleColumnList(PreambleReader& preamble, const PreambleRow& first_row) {
  if (first_row.delimiter == '\t') return false;
  const RowShapes shapes = preamble.ReadRowShapes(first_row.offset, first_row.delimiter);
  const auto single_field_row_count = std::ranges::count(shapes.rows(), 1U, &RowShape::field_count);
  if (single_field_row_count == 0) return false;
  const bool is_prose =
      preamble.ReadLineAt(first_row.offset).contains(std::string{first_row.delimiter, ' '});
  if (is_prose || 2 * single_field_row_count >= std::ssize(shapes.rows())) return true;
  throw BadInput(fmt::format(
      "{}: {} splits the row {}, but not all rows; pass it as --delimiter, or pass --delimiter "
      "none if each line is one value",
      preamble.file_range().FormatLocation(first_row.offset), FormatDelimiter(first_row.delimiter),
      first_row.excerpt));
}

std::string FormatOneColumnWarning(std::string_view row) {
  return fmt::format("note: each line is one value, since {} has 1 field; see --delimiter", row);
}

}  // namespace

DelimiterChoice ChooseDelimiter(PreambleReader& preamble, const TableFormat& format,
                                uint64_t first_row, size_t required_width) {
  std::optional<DelimiterCandidate> best;
  std::optional<char> tied;
  for (const char delimiter : preamble.delimiters()) {
    if (best && !preamble.MaySplitRow(first_row, delimiter)) continue;
    DelimiterCandidate candidate =
        EvaluateDelimiter(preamble, format, first_row, required_width, delimiter);
    const bool is_tie = best && candidate.score == best->score && candidate.score.field_count > 1;
    if (is_tie) {
      tied = delimiter;
    } else if (!best || IsBetterCandidate(candidate, *best)) {
      best = std::move(candidate);
      tied.reset();
    }
  }
  const PreambleRow& row = best->first_row;
  preamble.CheckWidth(row);
  if (tied) {
    throw BadInput(fmt::format(
        "{}: either {} or {} could be the delimiter of the row {}; specify one with --delimiter",
        preamble.file_range().FormatLocation(row.offset), FormatDelimiter(row.delimiter),
        FormatDelimiter(*tied), row.excerpt));
  }

  DelimiterChoice choice{.delimiter = row.delimiter, .width = row.field_count};
  if (preamble.is_delimiter_explicit()) return choice;
  choice.is_one_column =
      required_width <= 1 && (row.field_count == 1 || IsSingleColumnList(preamble, row));
  if (choice.is_one_column) {
    choice.width = 1;
    if (ContainsOtherDelimiter(row) || IsSplitByAnyDelimiter(preamble, format, first_row)) {
      choice.warning = FormatOneColumnWarning(row.field_count == 1 ? "the first row" : "a row");
    }
  } else if (ContainsOtherDelimiter(row)) {
    choice.warning = fmt::format(
        "note: the delimiter is taken to be {}, which gives the first row {}; see --delimiter",
        FormatDelimiter(row.delimiter), FormatQuantity(row.field_count, "field"));
  }
  return choice;
}

DelimiterChoice ChooseDelimiterForSingleNameHeader(PreambleReader& preamble,
                                                   const TableFormat& format, uint64_t first_row) {
  DelimiterChoice choice{
      .delimiter = preamble.delimiters().front(), .is_one_column = true, .width = 1};
  if (format.row_names == false) return choice;
  for (const char delimiter : preamble.delimiters()) {
    if (delimiter == ',' && format.numbers_have_commas) continue;
    const RowShapes shapes = preamble.ReadRowShapes(first_row, delimiter);
    if (shapes.GetCommonWidth() > 1 && (shapes.rows().size() > 1 || format.row_names)) {
      return {.delimiter = delimiter, .width = shapes.GetCommonWidth()};
    }
    if (shapes.IsAnyRowSplit()) choice.warning = FormatOneColumnWarning("the header");
  }
  return choice;
}

}  // namespace faro::table
