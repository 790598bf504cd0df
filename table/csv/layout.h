#pragma once

// Sniffs a file's dialect, header and columns. TableLayout in faro/table.h is the public interface.

#include <string>

#include "faro/table.h"
#include "table/csv/request.h"

namespace faro::table {

struct CsvLayout : TableLayout {
  size_t width = 0;           // The field count of the header, or else the first row.
  uint64_t comment_rows = 0;  // The comment rows skipped before the first record.
  // Whether most of the first rows below a single-name header are numbers.
  bool has_numeric_rows = false;
  std::string marker;  // A token before the header's names, such as #Fields:.

  // Returns the header's name for `field_index`, or its 1-based position if there is no header.
  std::string GetColumnName(size_t field_index) const {
    return field_index < names.size() ? names[field_index] : std::to_string(field_index + 1);
  }
};

// Throws BadInput if the file is not delimited text, or lacks the requested columns.
CsvLayout ReadCsvLayout(const FileRange& file_range, const CsvRequest& request);

}  // namespace faro::table
