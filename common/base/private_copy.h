#pragma once

#include <cstdint>
#include <functional>

#include "common/base/file.h"

namespace faro {

// A copy of a file or directory tree that one task uses exclusively, so that its changes reach no
// other task. The destructor moves an unchanged copy into a pool for reuse, so only as many copies
// are created as tasks run at once. Any number of threads and processes may share a pool.
class PrivateCopy {
 public:
  // Moves a copy from `pool_directory` to `path`, or else calls `create` to create `path`. Both are
  // absolute paths on one file system.
  PrivateCopy(fs::path pool_directory, fs::path path, const std::function<void()>& create);
  PrivateCopy(const PrivateCopy&) = delete;
  PrivateCopy& operator=(const PrivateCopy&) = delete;
  ~PrivateCopy();

 private:
  bool TakeFromPool() const;

  fs::path pool_directory_;
  fs::path path_;
  uint64_t fingerprint_ = 0;
};

}  // namespace faro
