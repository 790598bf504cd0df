#pragma once

#include "jobs/table_join/layout.h"

namespace faro::table_join {

// `layout` is set by the time that a task runs.
void AddMaps(table::Command& command, const Options& options, const Layout& layout);

}  // namespace faro::table_join
