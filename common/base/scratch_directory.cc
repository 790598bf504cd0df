#include "common/base/scratch_directory.h"

#include <sys/stat.h>

#include <fstream>

#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/base/ids.h"
#include "common/base/machine.h"

namespace faro {
namespace {

constexpr size_t kTagSize = 8;
constexpr size_t kSuffixSize = 4 * kTagSize;  // An Origin, and random digits.

std::string ComputeTag(const std::string& text) {
  return fmt::format("{:08x}", HashBytes(text) >> 32);
}

std::string ReadFirstLine(const char* path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

// The host, boot and mount on which a directory was created. They are encoded in its name, because
// on a shared disk a lock may be visible only through the mount that acquired it.
struct Origin {
  static Origin FromCurrentHost(const fs::path& parent) {
    struct stat status{};
    if (stat(parent.c_str(), &status) != 0) throw MakeSystemError("stat", parent.native());
    return {ComputeTag(GetHostName() + ReadFirstLine("/etc/machine-id")),
            ComputeTag(ReadFirstLine("/proc/sys/kernel/random/boot_id")),
            ComputeTag(std::to_string(status.st_dev))};
  }

  static Origin FromSuffix(const std::string& suffix) {
    return {suffix.substr(0, kTagSize), suffix.substr(kTagSize, kTagSize),
            suffix.substr(2 * kTagSize, kTagSize)};
  }

  // Whether an unlocked directory of the origin `other` proves that its owner has exited.
  bool CanDetectAbandonment(const Origin& other) const {
    return boot == other.boot ? mount == other.mount : host == other.host;
  }

  std::string host;
  std::string boot;
  std::string mount;
};

void RemoveAbandonedDirectories(const fs::path& parent, const std::string& prefix,
                                const Origin& local_origin) {
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(parent, ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(prefix) || name.size() != prefix.size() + kSuffixSize ||
        name.find_first_not_of("0123456789abcdef", prefix.size()) != std::string::npos ||
        !local_origin.CanDetectAbandonment(Origin::FromSuffix(name.substr(prefix.size()))) ||
        !fs::is_directory(entry.symlink_status(ignored))) {
      continue;
    }
    try {
      if (const File lock = File::Open(entry); lock.TryLock()) RemoveTree(entry);
    } catch (const Error&) {
      continue;  // The directory belongs to another user, or was just removed.
    }
  }
}

// Removes the abandoned directories in `parent`, and returns the path for a new one.
fs::path PrepareScratchPath(const fs::path& parent, const std::string& prefix) {
  MakeDirectories(parent);
  const Origin local_origin = Origin::FromCurrentHost(parent);
  RemoveAbandonedDirectories(parent, prefix, local_origin);
  return fs::absolute(parent) / (prefix + local_origin.host + local_origin.boot +
                                 local_origin.mount + GenerateRandomHex(kTagSize));
}

}  // namespace

ScratchDirectory::ScratchDirectory(const fs::path& parent, const std::string& prefix)
    : directory_(PrepareScratchPath(parent, prefix)) {
  Restore();
}

uint64_t ScratchDirectory::GetFreeBytes() const {
  std::error_code error;
  const fs::space_info space = fs::space(path(), error);
  return error ? 0 : space.available;
}

void ScratchDirectory::Restore() {
  const std::lock_guard guard(mutex_);
  if (lock_.descriptor() >= 0 && PathExists(path())) return;
  MakeDirectories(path().parent_path());
  // The directory gets its final name only once it is locked, or another process would treat it as
  // abandoned.
  const ScopedPath temp_directory(path().native() + ".new");
  MakeDirectory(temp_directory.path(), 0700);
  lock_ = File::Open(temp_directory.path());
  lock_.TryLock();
  RenamePath(temp_directory.path(), path());
}

std::deque<ScratchDirectory> MakeScratchDirectories(
    const std::vector<fs::path>& parents, const std::string& prefix,
    const std::function<void(const std::string&)>& on_skipped) {
  std::deque<ScratchDirectory> directories;
  for (const fs::path& parent : parents) {
    try {
      directories.emplace_back(parent, prefix);
    } catch (const std::exception& error) {
      if (directories.empty() && &parent == &parents.back()) throw;
      on_skipped(fmt::format("--scratch {} is left out: {}", parent.native(), error.what()));
    }
  }
  return directories;
}

}  // namespace faro
