#pragma once

#include <memory>

#include "table/format.h"

namespace faro::table {

// Creates the Parquet format. Its readers format a rejected row as one line of JSON.
std::unique_ptr<Format> NewParquetFormat();

}  // namespace faro::table
