#pragma once

// Matches the column names that the user specifies against a header.

#include <string>
#include <string_view>
#include <vector>

namespace faro::table {

// Returns `name` case-folded and without surrounding spaces.
std::string NormalizeColumnName(std::string_view name);

// Returns the 1-based position if `column` is a number, and otherwise 0.
size_t ParseColumnPosition(const std::string& column);

// Returns the 0-based indices that `column` could refer to in a row of `width` fields. `names` is
// empty unless the row is a header. An exact name takes precedence over a position.
std::vector<size_t> FindColumnIndices(const std::string& column,
                                      const std::vector<std::string>& names, size_t width);

}  // namespace faro::table
