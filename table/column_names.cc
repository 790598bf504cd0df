#include "table/column_names.h"

#include <charconv>

#include "common/base/text.h"

namespace faro::table {

std::string NormalizeColumnName(std::string_view name) {
  std::string folded;
  if (!FoldCase(name, folded)) folded = name;
  return std::string(TrimWhitespace(folded));
}

size_t ParseColumnPosition(const std::string& column) {
  size_t position = 0;
  const char* const end = column.data() + column.size();
  return std::from_chars(column.data(), end, position).ptr == end ? position : 0;
}

std::vector<size_t> FindColumnIndices(const std::string& column,
                                      const std::vector<std::string>& names, size_t width) {
  std::vector<size_t> indices;
  for (size_t index = 0; index < names.size(); ++index) {
    if (names[index] == column) indices.push_back(index);
  }
  if (!indices.empty()) return indices;
  if (const size_t position = ParseColumnPosition(column); position != 0 && position <= width) {
    return {position - 1};
  }

  const std::string folded = NormalizeColumnName(column);
  for (size_t index = 0; index < names.size(); ++index) {
    if (NormalizeColumnName(names[index]) == folded) indices.push_back(index);
  }
  return indices;
}

}  // namespace faro::table
