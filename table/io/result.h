#pragma once

#include <string>
#include <vector>

#include "table/io/field.h"
#include "table/io/formats.h"
#include "table/parquet/writer.h"

namespace faro::table {

// The table that a command writes.
struct Result {
  struct Column {
    std::string name;
    Value::Kind kind = Value::Kind::kMissing;  // If its values are known to have one.
    std::string stored_type;
    bool may_be_null = false;  // Though its stored type says otherwise.
  };

  Column& Add(const Field& field) {
    return columns.emplace_back(Column{field.name(), field.kind, field.stored_type});
  }

  // Says that the rows are in the order of the keys, as far as each orders its column as that
  // column's own type would. `shown` are the fields of the first columns.
  void SortBy(const std::vector<Field>& keys, const std::vector<Field>& shown);

  FormatKind format = FormatKind::kCsv;
  std::vector<Column> columns;

  // Then its rows are the input's own bytes, after this header, and it needs no columns.
  bool is_verbatim = false;
  std::string verbatim_header;

  // Of CSV.
  char delimiter = ',';
  bool has_header = true;
  bool has_quotes = true;   // If not, only a value that would end its field gets them.
  char decimal_mark = '.';  // Of numbers that are not copied as text.

  // Of Parquet.
  std::vector<ParquetLayout::SortKey> order;
  std::string metadata;
};

// Throws BadInput if its format cannot have its columns.
void CheckColumns(const Result& result);

}  // namespace faro::table
