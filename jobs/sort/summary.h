#pragma once

#include "jobs/sort/options.h"

namespace faro::sort {

// Notes keys whose order may surprise the user, and what --top and --unique dropped.
void Summarize(Task& task, const Options& options, const table::InputReport& report);

}  // namespace faro::sort
