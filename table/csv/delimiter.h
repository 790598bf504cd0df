#pragma once

// Sniffs the delimiter of a file whose header does not determine it.

#include <cstdint>
#include <optional>
#include <string>

#include "table/csv/preamble_reader.h"

namespace faro::table {

struct DelimiterChoice {
  char delimiter = ',';
  bool is_one_column = false;  // Each line is one value, regardless of its content.
  size_t width = 0;
  std::string warning;  // A note for the user, if the choice is ambiguous.
};

// Chooses the delimiter of a file without a header, whose rows should have at least
// `required_width` fields. Throws BadInput if two delimiters score equally.
DelimiterChoice ChooseDelimiter(PreambleReader& preamble, const TableFormat& format,
                                uint64_t first_row, size_t required_width);

// Chooses the delimiter of the rows below a header that has a single name.
DelimiterChoice ChooseDelimiterForSingleNameHeader(PreambleReader& preamble,
                                                   const TableFormat& format, uint64_t first_row);

}  // namespace faro::table
