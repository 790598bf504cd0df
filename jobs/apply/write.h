#pragma once

#include <span>
#include <string>
#include <vector>

#include "jobs/apply/layout.h"

namespace faro::apply {

// Gives the result the columns of the apply stage's reports, in the order of its first row. Returns
// what each has had. Throws BadInput if the tasks' rows disagree.
std::vector<table::ValueStatistics> DescribeResult(const Options& options, const Layout& layout,
                                                   std::span<const std::string> reports,
                                                   table::Result& result);

// Writes the rows that Results has sent, from the task that gave the report.
void WriteResult(table::Command& command, std::string_view report, RawGroups& chunks,
                 table::ResultWriter& writer);

}  // namespace faro::apply
