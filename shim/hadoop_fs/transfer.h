#pragma once

// Copy and move operations that lose no data if they fail midway.

#include <sys/stat.h>

#include <functional>

#include "common/base/file.h"

namespace faro::hadoop_fs {

void CopyBytes(const File& from, const File& to);

// Sets the mode and timestamps of `to` to those in `from`, and also the owner if the process has
// permission.
void CopyAttributes(const struct stat& from, const fs::path& to);

enum class IfExists { kFail, kReplace };

// Calls `write` on a hidden temporary file next to `path`, and renames that file to `path` once it
// is complete.
void WriteFileAtomically(const fs::path& path, IfExists if_exists,
                         const std::function<void(const File&)>& write);

// Moves a file, symbolic link or directory, and never replaces `to`. Across file systems, `from` is
// removed only after its copy is synced.
void MovePath(const fs::path& from, const fs::path& to);

}  // namespace faro::hadoop_fs
