#pragma once

#include <memory>
#include <span>
#include <string>

#include "table/row_reader.h"

namespace faro::table {

// Wraps `reader` so that each value that equals one of `null_texts` is null. A typed number is
// compared by value. kRaw values and Row::bytes are unchanged.
std::unique_ptr<RowReader> WrapWithNulls(std::unique_ptr<RowReader> reader,
                                         std::span<const std::string> null_texts);

}  // namespace faro::table
