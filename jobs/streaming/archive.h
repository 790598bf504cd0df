#pragma once

#include <string>

#include "common/base/file.h"

namespace faro::streaming {

// Extracts the zip or tar file `archive` into a new directory. `name` is the archive's name in
// error messages. Throws kBadInput if the archive is corrupt, or if an entry's path is outside the
// directory.
void ExtractArchive(const fs::path& archive, const std::string& name, const fs::path& directory);

}  // namespace faro::streaming
