#pragma once

#include <span>

#include "jobs/table_join/options.h"

namespace faro::table_join {

// Notes how many rows found no partner, and what may be the reason. `reports` are the left's and
// the right's. Throws BadInput if the keys of the two sides differ in their encoding.
void Summarize(Task& task, const Options& options, std::span<const table::InputReport> reports);

}  // namespace faro::table_join
