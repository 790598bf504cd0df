#include "common/output/staged_result.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>

#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/base/hook.h"
#include "common/output/result_files.h"

namespace faro {
namespace {

// A marker is an empty directory whose name identifies a file or directory by its inode number,
// which a rename preserves.
constexpr std::string_view kSealMarkerPrefix = "sealed-";
constexpr std::string_view kReplacedMarkerPrefix = "replaces-";
// Indicates that a "replaces-" marker is written before each exchange. The first release wrote no
// such marker.
constexpr std::string_view kVersionMarker = "version-2";

std::string FormatMarkerName(std::string_view prefix, const fs::path& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) throw MakeSystemError("examine", path.native());
  return fmt::format("{}{}", prefix, status.st_ino);
}

}  // namespace

void StagedResult::Seal() const {
  MakeDirectory(staging_ / kVersionMarker);
  MakeDirectory(staging_ / FormatMarkerName(kSealMarkerPrefix, path()));
  SyncDirectory(staging_);
}

bool StagedResult::IsSealed() const {
  const auto is_seal = [](const std::string& name) { return name.starts_with(kSealMarkerPrefix); };
  return fs::is_directory(staging_) && std::ranges::any_of(ListDirectory(staging_), is_seal);
}

bool StagedResult::WasPublished() const {
  if (!IsSealed() || IsSealedAs(path())) return false;
  if (!PathExists(path()) || PathExists(staging_ / FormatMarkerName(kReplacedMarkerPrefix, path())))
    return true;
  if (!PathExists(staging_ / kVersionMarker)) return true;
  throw Error(ErrorKind::kHost, "cannot tell whether {} is the new result or the one it replaced",
              path().native());
}

void StagedResult::Publish(bool overwrite) const {
  MakeDirectories(destination_.parent_path());
  const bool replacing = overwrite && PathExists(destination_);
  if (replacing) {
    MakeDirectory(staging_ / FormatMarkerName(kReplacedMarkerPrefix, destination_));
    SyncDirectory(staging_);
  }
  if (renameat2(AT_FDCWD, path().c_str(), AT_FDCWD, destination_.c_str(),
                replacing ? RENAME_EXCHANGE : RENAME_NOREPLACE) == 0) {
    return;
  }
  if (errno == EXDEV && replacing && fs::is_directory(destination_)) return ReplaceFileByFile();
  if (errno != EINVAL) throw MakeSystemError("publish", destination_.native());
  // The file system does not support renameat2's flags. NFS is an example.
  if (replacing) RenamePath(destination_, replaced_path());
  if (PathExists(destination_)) throw MakeSystemError("publish", destination_.native(), EEXIST);
  RenamePath(path(), destination_);
}

void StagedResult::RollBack() const {
  if (WasPublished()) {
    if (!IsSealedAs(destination_)) return;
    if (PathExists(path())) RenamePath(path(), replaced_path());
    RenamePath(destination_, path());
  }
  if (PathExists(replaced_path()) && !PathExists(destination_))
    RenamePath(replaced_path(), destination_);
  if (PathExists(replaced_files_path())) RestoreFileByFile();
}

// overlayfs cannot rename a directory of a lower layer, but can replace an empty one. _SUCCESS is
// moved out first and restored last, so that it never marks an incomplete result.
void StagedResult::ReplaceFileByFile() const {
  MakeDirectory(replaced_files_path());
  CopyPermissions(destination_, replaced_files_path());
  std::vector<std::string> names = ListResultFiles(destination_);
  if (PathExists(destination_ / kSuccessMarker)) names.insert(names.begin(), kSuccessMarker);
  for (const std::string& name : names) {
    RenamePath(destination_ / name, replaced_files_path() / name);
    RunTestHook("publish", "displaced");
  }
  RenamePath(path(), destination_);
}

void StagedResult::RestoreFileByFile() const {
  if (!PathExists(destination_)) return RenamePath(replaced_files_path(), destination_);
  if (PathExists(destination_ / kSuccessMarker)) return;
  std::vector<std::string> names = ListResultFiles(replaced_files_path());
  if (PathExists(replaced_files_path() / kSuccessMarker)) names.emplace_back(kSuccessMarker);
  for (const std::string& name : names) {
    if (!PathExists(destination_ / name))
      RenamePath(replaced_files_path() / name, destination_ / name);
  }
}

bool StagedResult::IsSealedAs(const fs::path& path) const {
  return PathExists(path) && PathExists(staging_ / FormatMarkerName(kSealMarkerPrefix, path));
}

}  // namespace faro
