#pragma once

#include "common/base/file.h"

namespace faro::client {

// Implements `faro new`: writes a small working job into the new `directory`, and names the job
// after it.
void RunNewCommand(const fs::path& directory);

}  // namespace faro::client
