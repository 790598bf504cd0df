#pragma once

#include <string>

#include "client/connection.h"

namespace faro::client {

// Implements `faro drain`. If `wait` is set, returns once the worker has drained, and throws if the
// worker is lost instead.
void RunDrainCommand(const ConnectionOptions& connection, const std::string& worker, bool wait);

}  // namespace faro::client
