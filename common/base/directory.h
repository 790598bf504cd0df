#pragma once

#include <string>
#include <vector>

#include "common/base/file.h"

namespace faro {

// Returns true for a symbolic link too, even a dangling one.
bool PathExists(const fs::path& path);
// Creates `directory`, whose parent must exist. Succeeds if it already exists.
void MakeDirectory(const fs::path& directory, mode_t mode = 0777);
// Creates `directory` and any missing parents, and syncs the new entries.
void MakeDirectories(const fs::path& directory);
void SyncDirectory(const fs::path& directory);
void RenamePath(const fs::path& from, const fs::path& to);
// Returns the names of the entries of `directory`, in byte order.
std::vector<std::string> ListDirectory(const fs::path& directory);
// Copies the mode and ACLs of `from`, if it exists, to `to`, and also the owner and group where the
// process is permitted to.
void CopyPermissions(const fs::path& from, const fs::path& to);
// Removes `path` recursively, including read-only directories. Best effort: errors are ignored.
void RemoveTree(const fs::path& path) noexcept;

// Removes a file or directory when it goes out of scope.
class ScopedPath {
 public:
  explicit ScopedPath(fs::path path) : path_(std::move(path)) {}
  ScopedPath(const ScopedPath&) = delete;
  ScopedPath& operator=(const ScopedPath&) = delete;
  ~ScopedPath() { RemoveTree(path_); }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

}  // namespace faro
