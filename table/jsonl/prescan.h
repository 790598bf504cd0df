#pragma once

// A table's columns are its records' members, in the order in which they first appear.

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "table/format.h"

namespace faro::table {

inline bool NeedsAllMembers(const Projection& projection) {
  return projection.remaining_columns == Projection::RemainingColumns::kValues ||
         projection.remaining_columns == Projection::RemainingColumns::kRaw;
}

// The prescanner reads every line if NeedsAllMembers(projection), and otherwise only each file's
// preamble.
std::unique_ptr<Prescanner> NewJsonPrescanner(const Projection& projection);
TablePlan BuildJsonPlan(const Projection& projection, std::span<std::string> range_metadata_list);

// Returns the named columns of `projection`, with their indices in `all_columns`.
std::vector<Column> ResolveNamedJsonColumns(const Projection& projection,
                                            std::span<const Column> all_columns);

}  // namespace faro::table
