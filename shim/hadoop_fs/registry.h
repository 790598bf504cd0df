#pragma once

// Records which local files stand for files in Hadoop's file system: those that `hadoop fs` or a
// streaming job created. Every other file is the user's own, which a real `hadoop fs` could not
// reach. A record holds a file's path, inode, size and modification time, so a file that another
// program changes or replaces is no longer registered. A lost record can only prevent a removal.

#include <map>
#include <optional>
#include <set>

#include "common/base/file.h"

namespace faro::hadoop_fs {

// Registers the file at `path`, or every file below the directory at `path`.
void RegisterFiles(const fs::path& path);

// Drops the records of the files below `directory`.
void UnregisterDirectory(const fs::path& directory);

class RegistryReader {
 public:
  // Returns the first entry at or below `path` that is neither a directory nor a registered file.
  std::optional<fs::path> FindUnregisteredFile(const fs::path& path);

 private:
  std::map<fs::path, std::set<std::string>> records_by_directory_;
};

}  // namespace faro::hadoop_fs
