#pragma once

// Finds the header among titles and comments: the first row that has all the columns.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/csv/preamble_reader.h"
#include "table/csv/request.h"

namespace faro::table {

// A row parsed as a header. `fields` has one name for each column of the rows below it.
struct HeaderRow : PreambleRow {
  std::string marker;  // A token that precedes the names, such as #Fields:.
  size_t columns_found = 0;
};

struct FoundHeader {
  HeaderRow row;
  PreambleCursor cursor;  // The position of `row`.
};

// Searches from the row at `start`; the `comments` above it are candidates too. Returns nullopt if
// the file has no header and none is required. Throws BadInput if a required header is missing, or
// if two rows could be the header.
std::optional<FoundHeader> FindHeader(PreambleReader& preamble, const CsvRequest& request,
                                      PreambleCursor start,
                                      std::span<const PreambleCursor> comments);

// Returns the name under which `header` has the request's column with the index `column`.
const std::string& GetNameInHeader(const HeaderRow& header, const CsvRequest& request,
                                   size_t column);

}  // namespace faro::table
