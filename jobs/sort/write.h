#pragma once

#include "jobs/sort/options.h"

namespace faro::sort {

// Makes the command one that sorts the records and writes them.
void AddSort(table::Command& command, const Options& options);

}  // namespace faro::sort
