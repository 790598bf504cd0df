#include "common/base/directory.h"

#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>

#include "common/base/error.h"

namespace faro {
namespace {

// Gives the owner full access to every directory under `root`. Does not follow symbolic links.
void MakeWritable(const fs::path& root) {
  std::error_code error;
  const auto grant_owner_access = [&](const fs::path& path) {
    if (fs::is_directory(fs::symlink_status(path, error))) chmod(path.c_str(), S_IRWXU);
  };
  if (!fs::is_directory(fs::symlink_status(root, error))) return;
  grant_owner_access(root);
  for (fs::recursive_directory_iterator entry(root, error); entry != end(entry);
       entry.increment(error)) {
    grant_owner_access(entry->path());
  }
}

}  // namespace

bool PathExists(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

void MakeDirectory(const fs::path& directory, mode_t mode) {
  if (mkdir(directory.c_str(), mode) != 0 && errno != EEXIST) {
    throw MakeSystemError("create the directory", directory.native());
  }
}

void MakeDirectories(const fs::path& directory) {
  const fs::path absolute = fs::absolute(directory);
  std::error_code ignored;
  if (fs::exists(absolute, ignored)) return;
  MakeDirectories(absolute.parent_path());
  MakeDirectory(absolute);
  SyncDirectory(absolute.parent_path());
}

void SyncDirectory(const fs::path& directory) { File::Open(directory).Sync(); }

void RenamePath(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) throw MakeSystemError("move a file to", to.native());
}

std::vector<std::string> ListDirectory(const fs::path& directory) {
  std::error_code error;
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(directory, error)) {
    names.push_back(entry.path().filename());
  }
  if (error) throw MakeSystemError("list", directory.native(), error.value());
  std::ranges::sort(names);
  return names;
}

void CopyPermissions(const fs::path& from, const fs::path& to) {
  struct stat status{};
  if (stat(from.c_str(), &status) != 0) return;
  const File file = File::Open(to);
  if (fchown(file.descriptor(), status.st_uid, status.st_gid) != 0 &&
      fchown(file.descriptor(), -1, status.st_gid) != 0) {
    // The group bits now apply to another group, which must not get more than all users had.
    status.st_mode &= ~S_IRWXG | (status.st_mode << 3);
  }
  std::string acl(XATTR_SIZE_MAX, '\0');
  for (const char* name : {"system.posix_acl_access", "system.posix_acl_default"}) {
    const ssize_t size = getxattr(from.c_str(), name, acl.data(), acl.size());
    if (size > 0) {
      if (fsetxattr(file.descriptor(), name, acl.data(), size, 0) != 0)
        throw MakeSystemError("set the ACL of", to.native());
    } else if (fgetxattr(file.descriptor(), name, nullptr, 0) > 0 &&
               fremovexattr(file.descriptor(), name) != 0) {
      throw MakeSystemError("remove the inherited ACL of", to.native());
    }
  }
  fs::permissions(to, static_cast<fs::perms>(status.st_mode) & fs::perms::mask);
  file.Sync();
}

void RemoveTree(const fs::path& path) noexcept {
  // A task that is being stopped may still add or remove files concurrently.
  constexpr int kMaxAttempts = 5;
  for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
    std::error_code error;
    fs::remove_all(path, error);
    if (!error) return;
    if (error == std::errc::permission_denied) MakeWritable(path);
  }
}

}  // namespace faro
