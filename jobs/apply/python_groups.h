#pragma once

#include "jobs/apply/partition.h"
#include "jobs/apply/results.h"

namespace faro::apply {

// Has the user's function take each group. Throws BadInput if it fails on one, unless --rejects
// sets that aside.
// The report's `columns` are left to the caller.
Report RunFunction(JobBase& job, const Options& options, const Layout& layout, Partition& partition,
                   Results& results);

}  // namespace faro::apply
