#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "table/parquet/leaf_reader.h"
#include "table/parquet/nested_json.h"
#include "table/value.h"

namespace faro::table::parquet {

// Reads the projected columns of a file row by row, and buffers one page of each. All methods throw
// BadInput.
class RowCursor {
 public:
  struct ProjectedColumn {
    const Node* node;
    bool is_raw = false;
  };

  // A row group whose projected chunks span at most this many bytes is fetched in one read.
  static constexpr uint64_t kMaxPrefetchSize = 2 * kMiB;

  // `file` and `footer` must outlive the cursor.
  RowCursor(FileBytes& file, const Footer& footer, std::span<const ProjectedColumn> columns);

  // Moves to `row`, which must exist. A forward seek within a row group repeats no work.
  void Seek(uint64_t row);
  // Returns the current row's values, valid until the next call, and advances to the next row.
  std::span<const Value> Read();

 private:
  struct ColumnSource {
    ProjectedColumn column;
    LeafReader* leaf = nullptr;  // Set if the column is flat and has pages.
    std::string text;
    std::unique_ptr<Encoder> nested;
  };

  void StartRowGroupContaining(uint64_t row);
  void ReadValues();
  Value ComputeValueWithoutPages(ColumnSource& source) const;
  Value ReadNestedValue(ColumnSource& source);
  // Closes the row group and rethrows the current exception, converting a ReadError to BadInput.
  // Must be called in a catch block.
  [[noreturn]] void ResetPositionAndRethrow();

  FileBytes& file_;
  SharedReaderState shared_;
  std::vector<std::unique_ptr<LeafReader>>
      readers_by_leaf_;  // Null for the leaves that are not read.
  std::vector<LeafReader*> leaves_;
  std::vector<ColumnSource> sources_;
  std::vector<Value> values_;

  uint64_t next_row_ = 0;
  uint64_t group_end_ = 0;  // At most `next_row_` if no row group is open.

  JsonAssembler assembler_;
  std::vector<std::string_view> entries_by_leaf_;
};

// Returns the indexes of the leaves of `columns`, sorted and without duplicates.
std::vector<uint32_t> ListLeafIndexes(std::span<const RowCursor::ProjectedColumn> columns);

}  // namespace faro::table::parquet
