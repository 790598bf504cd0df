#pragma once

// Converts workers' attempt reports into scheduler events and into text for users.

#include "coordinator/core/events.h"
#include "proto/cluster.pb.h"

namespace faro::coordinator {

// `source_reachable` is whether the coordinator can reach a worker that the attempt could not.
Event ConvertReportToEvent(const pb::AttemptReport& report, bool source_reachable);

// Formats the last lines of `log` for appending to an error message.
std::string FormatLogTail(std::string_view log);

}  // namespace faro::coordinator
