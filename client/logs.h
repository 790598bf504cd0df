#pragma once

#include <string>

#include "client/connection.h"

namespace faro::client {

// Implements `faro logs`. If `follow` is set, prints new output until the job has ended.
void RunLogsCommand(const ConnectionOptions& connection, const std::string& job, bool follow);

}  // namespace faro::client
