#pragma once

// Resolves a command's projection against a file's schema.

#include <string_view>
#include <vector>

#include "table/parquet/schema.h"
#include "table/schema.h"

namespace faro::table::parquet {

struct FoundColumn {
  const Node* node;  // Never within a repeated node.
  Column column;
};

// Returns the named columns of `projection`, followed by all columns if it needs the remaining
// ones. Throws BadInput, naming `file`, if a named column is missing.
std::vector<FoundColumn> FindColumns(const Node& root, const Projection& projection,
                                     std::string_view file);

// Widens the type of `unified` to also accept the values of `other`, which is the same column in
// another file. Returns false if their types are incompatible.
bool UnifyColumnTypes(Column& unified, const Column& other);

// Formats the type of `column` for an error message.
std::string FormatColumnType(const Column& column);

}  // namespace faro::table::parquet
