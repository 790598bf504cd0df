#pragma once

#include "jobs/apply/layout.h"

namespace faro::apply {

// For the last task: the notes for the user. Throws BadInput for a --type that named no column.
void Summarize(Task& task, const Options& options, const Layout& layout,
               const table::Result& result, const table::Command::Reports& reports);

}  // namespace faro::apply
