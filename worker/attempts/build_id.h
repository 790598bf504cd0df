#pragma once

#include <string>

#include "common/base/file.h"

namespace faro::worker {

// Returns the GNU build id of `program`, which stripping preserves. Returns "" if it has none, or
// is not a 64-bit ELF file.
std::string ReadBuildId(const fs::path& program);

}  // namespace faro::worker
