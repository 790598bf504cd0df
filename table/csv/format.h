#pragma once

#include <memory>

#include "faro/job_base.h"
#include "faro/table.h"
#include "table/format.h"

namespace faro::table {

// Reads the options that are specific to delimited text, except --header and --no-header.
void ReadCsvOptions(JobBase& job, TableFormat& options);

// Returns the format for delimited text. `options.columns` is ignored, since each projection names
// its own columns.
std::unique_ptr<Format> NewCsvFormat(TableFormat options);

}  // namespace faro::table
