#pragma once

// Recognizes a spreadsheet's totals by their label and by the sums of the rows above them.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "faro/csv.h"

namespace faro::table {

// Both compare ASCII letters.
bool EqualsIgnoringCase(std::string_view left, std::string_view right);
bool StartsWithIgnoringCase(std::string_view text, std::string_view prefix);

struct TotalLabel {
  enum class Kind {
    kNone,
    kCertain,    // "Grand Total" or "Subtotal" as the first value. It needs no matching sum.
    kLikely,     // Such as "Total" or "North Total".
    kPossible,   // Such as "total" or "Total sales".
    kMean,       // Such as "Average".
    kStatistic,  // Such as "Max".
  };
  Kind kind = Kind::kNone;
  size_t field_index = 0;
};

TotalLabel::Kind ClassifyTotalLabel(std::string_view field);
// Returns the first label among the fields of `row`.
TotalLabel FindTotalLabel(const CsvRow& row);

// Returns the size of a prefix of `text` in which the word "total" does not start, in any case.
size_t CountBytesWithoutTotal(std::string_view text);

// Returns the approximate value of a number with any unit and thousands separator.
std::optional<double> ParseAmount(std::string_view text, char decimal_mark);

// Sums the columns of one file's records, in order.
class ColumnSums {
 public:
  void AddRecord(const CsvRow& row);
  // Marks a total or repeated header, below which the rows of a later total may start.
  void StartSection();
  // Whether a nonzero number after `label` is the sum, or for kMean the mean, of its column since
  // the start of a section.
  bool MatchesRow(const CsvRow& row, TotalLabel label) const;

 private:
  static constexpr std::array kDecimalMarks = {'.', ','};

  struct PrefixSums {
    uint64_t row_count = 0;
    std::vector<std::array<double, kDecimalMarks.size()>> columns;
  };

  PrefixSums current_;
  std::vector<PrefixSums> section_starts_{1};  // The start of the file, and the latest sections.
};

}  // namespace faro::table
