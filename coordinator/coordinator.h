#pragma once

#include "coordinator/cluster/options.h"

namespace faro::coordinator {

// Prints the listen address to stdout once the server is listening, and serves until it receives a
// stop signal.
void Run(const Options& options);

}  // namespace faro::coordinator
