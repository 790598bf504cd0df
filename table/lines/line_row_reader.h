#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "table/lines/file_range_lines.h"
#include "table/row_reader.h"

namespace faro::table {

// Reads a format with one record on each line, whose files all have the same schema.
class LineRowReader : public RowReader {
 public:
  FileRangeInfo Open(const FileRange& file_range, ReadLimit read_limit) final;
  bool Advance() final;
  std::string FormatLocation() const final {
    return lines_.file_range().FormatLocation(lines_.offset());
  }

 protected:
  explicit LineRowReader(std::vector<Column> named,
                         FileRangeLines::HintFunction get_hint = nullptr);

  // Sets `row_.values` or `row_.error` from `line`.
  virtual void Parse(const FileRangeLines& line) = 0;

 private:
  std::vector<Column> named_;
  FileRangeLines lines_;
};

}  // namespace faro::table
