#pragma once

#include "proto/task.pb.h"

namespace faro::client {

// Validates the side files of `job`, and recursively adds the entries of those that are
// directories.
void ExpandSideFiles(pb::JobDescription& job);

}  // namespace faro::client
