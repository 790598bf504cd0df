#pragma once

#include <string>
#include <vector>

#include "faro/table.h"
#include "table/schema.h"

namespace faro::table {

// The combination of a format's options and a projection.
struct CsvRequest {
  TableFormat format;                 // Its columns are the projection's names.
  std::vector<std::string> literals;  // Each column's NamedColumnRef::literal, or empty.
  Projection::RemainingColumns remaining_columns = Projection::RemainingColumns::kNone;
  bool only_lists_remaining = false;

  bool reads_all_values() const {
    return remaining_columns == Projection::RemainingColumns::kValues ||
           remaining_columns == Projection::RemainingColumns::kRaw;
  }

  // Returns the Column for the named column `column`, which a file calls `name` and has at
  // `field_index`. The plan lists `table_column_count` columns.
  Column DescribeColumn(size_t column, const std::string& name, size_t field_index,
                        size_t table_column_count) const {
    Column described{.name = name, .kind = Value::Kind::kText};
    described.is_literal = column < literals.size() && literals[column] == name;
    if (field_index < table_column_count)
      described.column_index = static_cast<uint32_t>(field_index);
    return described;
  }
};

}  // namespace faro::table
