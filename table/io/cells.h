#pragma once

// A cell is a value as the result's format will have it, in its column. A row is its cells in
// order, and nothing else, so that cells made by different tasks can be put together.

#include <array>
#include <string>
#include <vector>

#include "faro/codec.h"
#include "table/column_type.h"
#include "table/io/result.h"
#include "table/value.h"

namespace faro::table {

class CellEncoder {
 public:
  // The result must outlast it.
  explicit CellEncoder(const Result& result);

  // Throws BadRecord for a value that the format cannot hold.
  void Append(size_t column, const Value& value, Encoder& row) {
    if (result_.format == FormatKind::kCsv) return AppendCsv(column, value, row);
    if (result_.format == FormatKind::kParquet) return AppendPacked(column, value, row);
    AppendMember(column, value, row);
  }

  // Whether text is written as text, whatever type it is said to have.
  bool keeps_spelling() const { return result_.format == FormatKind::kCsv; }
  // Whether the columns' types depend on what they have seen.
  bool needs_types() const { return result_.format == FormatKind::kParquet; }
  // By column. A command adds to it for values that are not made until the reducers.
  std::vector<ValueStatistics>& seen() { return seen_; }

 private:
  void AppendCsv(size_t column, const Value& value, Encoder& row);
  void AppendMember(size_t column, const Value& value, Encoder& row) const;
  void AppendPacked(size_t column, const Value& value, Encoder& row);
  std::string_view FormatCsvValue(const Value& value);
  bool NeedsQuotes(std::string_view text) const;

  const Result& result_;
  std::array<bool, 256> is_special_{};  // In CSV.
  std::vector<std::string> member_starts_;
  std::vector<ValueStatistics> seen_;
  std::string scratch_;
};

// With its line ending, or nothing if the result has no header.
std::string CsvHeaderOf(const Result& result);

}  // namespace faro::table
