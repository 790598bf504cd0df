#pragma once

#include "shim/hadoop_fs/path.h"

namespace faro::hadoop_fs {

// Returns whether `text` contains an unescaped *, ?, [ or {.
bool IsGlob(std::string_view text);

// Returns the existing paths that match Hadoop's `glob`, sorted by name. Unlike a shell's glob, it
// matches names that start with a dot. Throws kBadInput if `glob` is malformed.
std::vector<Path> MatchGlob(const std::string& glob);

}  // namespace faro::hadoop_fs
