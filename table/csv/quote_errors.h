#pragma once

// Diagnoses quotes that were not intended as RFC 4180 quoting.

#include <string>

#include "faro/csv.h"

namespace faro::table {

// Whether the delimiter is a space, or any run of blanks.
bool IsSpaceDelimited(CsvDialect dialect);

// Returns the message of `error`, with the option that would make the row parse.
std::string ExplainBadCsv(const BadCsv& error, CsvDialect dialect);

// Whether a row with a quoted line break looks like several rows, two of which have a stray quote.
// `header_width` is 0 without a header.
bool HasLikelyStrayQuotes(const CsvRow& row, CsvDialect dialect, size_t header_width);

// Whether a quoted value of `row` with a line break reads like records rather than prose: no space
// follows a delimiter in it, and it ends like a measure in inches or contains a whole row.
bool EnclosesRecordText(const CsvRow& row, CsvDialect dialect);

// Whether files with this delimiter are often written without any quoting.
bool IsOftenUnquoted(CsvDialect dialect);

}  // namespace faro::table
