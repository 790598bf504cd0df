#pragma once

#include "jobs/apply/partition.h"
#include "jobs/apply/results.h"

namespace faro::apply {

// Pipes all the groups through one run of the user's command, as CSV. Throws if that fails, or
// leaves rows unread.
void RunShellCommand(table::Command& command, const Options& options, const Layout& layout,
                     Partition& partition, Results& results);

}  // namespace faro::apply
