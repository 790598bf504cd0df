#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "faro/output.h"
#include "table/column_type.h"
#include "table/row_writer.h"

namespace faro::table {

// The schema and options of a Parquet file. All writers of one file must get the same layout.
struct ParquetLayout {
  struct Field {
    std::string name;
    // If not empty, the raw type of a Column, and the field's values are raw or null.
    std::string raw_type;
    bool may_be_null = false;  // Overrides the repetition in `raw_type`.
    ColumnType type;           // Used if `raw_type` is empty.
  };

  // A field by which the rows are sorted, in the order of the field's own type.
  struct SortKey {
    uint32_t field = 0;
    bool descending = false;
    bool nulls_first = false;
  };

  std::vector<Field> fields;
  std::vector<SortKey> order;
  // A TablePlan::metadata. A column's metadata is retained only if that field is unchanged.
  std::string metadata;
  uint64_t memory = 0;  // The budget in bytes for buffered rows.
};

// The writer takes values in the form that SerializeValue produces. `out` must outlive the writer.
std::unique_ptr<RowWriter> NewParquetWriter(const ParquetLayout& layout, Output& out);

}  // namespace faro::table
