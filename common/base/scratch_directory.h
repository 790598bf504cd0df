#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "common/base/directory.h"

namespace faro {

// A new private directory that is removed with this object. If the process is killed instead, the
// next process on this host that creates one with the same `parent` and `prefix` removes it.
class ScratchDirectory {
 public:
  ScratchDirectory(const fs::path& parent, const std::string& prefix);

  const fs::path& path() const { return directory_.path(); }
  // Returns the free space on the directory's disk, or 0 if the query fails.
  uint64_t GetFreeBytes() const;

  // Recreates the directory, empty, if it has been removed. Thread-safe.
  void Restore();

 private:
  std::mutex mutex_;
  File lock_;  // A lock on the directory, which shows that its owner is alive.
  ScopedPath directory_;
};

// Creates a scratch directory in each of `parents`. A parent where that fails is skipped, and
// `on_skipped` is called with the reason. Throws if it fails in all of them.
std::deque<ScratchDirectory> MakeScratchDirectories(
    const std::vector<fs::path>& parents, const std::string& prefix,
    const std::function<void(const std::string&)>& on_skipped);

}  // namespace faro
