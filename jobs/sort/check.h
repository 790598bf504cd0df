#pragma once

#include "jobs/sort/options.h"

namespace faro::sort {

// Makes the command one that only verifies the order, and fails at a record that breaks it.
void AddCheck(table::Command& command, const Options& options);

}  // namespace faro::sort
