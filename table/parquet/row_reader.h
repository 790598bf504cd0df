#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "table/parquet/row_cursor.h"
#include "table/row_reader.h"

namespace faro::table::parquet {

// A FileRange contains the row groups whose midpoints lie in it. A sample contains the rows that
// would lie in it if each row group's rows were evenly distributed.
class ParquetRowReader final : public RowReader {
 public:
  // `projection` and `plan` must outlive the reader.
  ParquetRowReader(const Projection& projection, const TablePlan& plan)
      : projection_(projection), plan_(plan) {}

  FileRangeInfo Open(const FileRange& file_range, ReadLimit until) override;
  bool Advance() override;
  std::string FormatLocation() const override;
  std::string_view GetLineText() override;

 private:
  void OpenFile(const FileRange& file_range);

  const Projection& projection_;
  const TablePlan& plan_;

  // The state of the open file, which many samples may share. A file is open if `cursor_` is set.
  std::string path_;
  std::optional<FileBytes> file_;
  Footer footer_;
  std::optional<RowCursor> cursor_;
  std::optional<RowCursor> full_row_cursor_;  // Created when a row is first formatted as JSON.
  Encoder line_;

  uint64_t next_row_ = 0;
  uint64_t file_range_end_ = 0;
  uint64_t end_ = 0;
};

}  // namespace faro::table::parquet
