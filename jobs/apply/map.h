#pragma once

#include "jobs/apply/layout.h"

namespace faro::apply {

// The arguments must last while the job runs.
void AddMap(table::Command& command, const Options& options, const Layout& layout);

}  // namespace faro::apply
