#include "common/base/private_copy.h"

#include <sys/stat.h>

#include <array>

#include "common/base/bytes.h"
#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/base/ids.h"

namespace faro {
namespace {

// A hash of the metadata of everything at `path`. Any change to a file updates its ctime.
uint64_t ComputeFingerprint(const fs::path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) throw MakeSystemError("stat", path.native());
  const std::array<int64_t, 7> fields = {static_cast<int64_t>(status.st_ino),
                                         status.st_mode,
                                         status.st_size,
                                         status.st_mtim.tv_sec,
                                         status.st_mtim.tv_nsec,
                                         status.st_ctim.tv_sec,
                                         status.st_ctim.tv_nsec};
  uint64_t fingerprint = HashBytes(ViewAsBytes(fields));
  if (!S_ISDIR(status.st_mode)) return fingerprint;
  for (const std::string& name : ListDirectory(path)) {
    fingerprint =
        HashBytes(name, HashBytes(ViewAsBytes(ComputeFingerprint(path / name)), fingerprint));
  }
  return fingerprint;
}

}  // namespace

PrivateCopy::PrivateCopy(fs::path pool_directory, fs::path path,
                         const std::function<void()>& create)
    : pool_directory_(std::move(pool_directory)), path_(std::move(path)) {
  MakeDirectory(pool_directory_);
  if (!TakeFromPool()) {
    create();
    // A write then changes the mtime, even within one tick of the file system's clock.
    fs::last_write_time(path_, fs::last_write_time(path_) - std::chrono::minutes(1));
  }
  fingerprint_ = ComputeFingerprint(path_);
}

PrivateCopy::~PrivateCopy() {
  try {
    if (ComputeFingerprint(path_) == fingerprint_)
      RenamePath(path_, pool_directory_ / GenerateRandomHex(16));
  } catch (const std::exception&) {
    return;  // The task has removed it, or the job has ended. It is not reused.
  }
}

bool PrivateCopy::TakeFromPool() const {
  for (const std::string& name : ListDirectory(pool_directory_)) {
    std::error_code error;  // Another task may take it first.
    fs::rename(pool_directory_ / name, path_, error);
    if (!error) return true;
  }
  return false;
}

}  // namespace faro
