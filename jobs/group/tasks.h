#pragma once

#include "jobs/group/options.h"

namespace faro::group {

// Makes the command one that writes a row for each group, or for each session of each.
void AddGroup(table::Command& command, const Options& options);

}  // namespace faro::group
