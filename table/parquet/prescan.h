#pragma once

#include <memory>
#include <span>
#include <string>

#include "table/format.h"

namespace faro::table::parquet {

// The prescanner reads each file's footer, and the headers of a few pages.
std::unique_ptr<Prescanner> NewParquetPrescanner(const Projection& projection);
// Builds the plan from `range_metadata` and clears its elements, since readers do not need them.
TablePlan PlanParquetTable(const Projection& projection, std::span<std::string> range_metadata);

}  // namespace faro::table::parquet
