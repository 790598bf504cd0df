#pragma once

// Measures the widths of a file's first rows, to confirm a delimiter or a header.

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <vector>

#include "faro/csv.h"
#include "table/csv/preamble_buffer.h"
#include "table/schema.h"

namespace faro::table {

inline constexpr size_t kMaxSniffedRows = 20;

// Whether `field` is a number, a date or a time in digits.
bool IsNumericField(std::string_view field);

struct RowShape {
  template <class Fields>
  static RowShape FromFields(const Fields& fields) {
    RowShape shape{.field_count = fields.size()};
    for (size_t field_index = 0; field_index < std::min(fields.size(), kMaxColumns);
         ++field_index) {
      if (fields[field_index].empty()) continue;
      ++shape.non_empty_count;
      shape.has_number = shape.has_number || IsNumericField(fields[field_index]);
      shape.extent = field_index + 1;
    }
    return shape;
  }

  size_t field_count = 0;
  size_t non_empty_count = 0;  // The number of non-empty fields.
  size_t extent = 0;           // The number of fields up to the last non-empty one.
  uint64_t offset = 0;
  bool follows_blank = false;
  bool has_number = false;
};

// The shapes of up to kMaxSniffedRows rows, excluding blank rows and comments. Stops early at a row
// that is very long or cannot be parsed.
class RowShapes {
 public:
  RowShapes(PreambleBuffer& preamble, uint64_t offset, CsvDialect dialect);

  const std::vector<RowShape>& rows() const { return rows_; }
  // Returns the field count that all rows share, or 0 if they differ.
  size_t GetCommonWidth() const;
  bool AreAllRowsSplit() const;
  bool IsAnyRowSplit() const;

 private:
  std::vector<RowShape> rows_;
  bool ends_at_misplaced_quote_ = false;  // Typical of a wrong delimiter.
};

}  // namespace faro::table
