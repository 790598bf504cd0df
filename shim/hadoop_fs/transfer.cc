#include "shim/hadoop_fs/transfer.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <tuple>

#include "common/base/bytes.h"
#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/base/ids.h"

namespace faro::hadoop_fs {
namespace {

// The name is hidden, so that no job reads the temporary file as input.
fs::path MakeTempPath(const fs::path& path) {
  return path.parent_path() / ("._COPYING_" + GenerateRandomHex(12));
}

// Returns 0 on success, or else the errno value.
int RenameNoReplace(const fs::path& from, const fs::path& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return 0;
  if (errno != EINVAL && errno != ENOSYS) return errno;
  // Some file systems, such as NFS, do not support RENAME_NOREPLACE.
  if (PathExists(to)) return EEXIST;
  return rename(from.c_str(), to.c_str()) == 0 ? 0 : errno;
}

void PublishTempFile(const fs::path& temp_file, const fs::path& path) {
  if (const int error = RenameNoReplace(temp_file, path); error != 0)
    throw MakeSystemError("create", path.native(), error);
}

// Copies the tree at `from` to `to`, and syncs it. Symbolic links are copied, not followed.
void CopyAndSyncTree(const fs::path& from, const fs::path& to) {
  struct stat status{};
  if (lstat(from.c_str(), &status) != 0) throw MakeSystemError("examine", from.native());
  if (S_ISLNK(status.st_mode)) return fs::copy_symlink(from, to);
  if (S_ISDIR(status.st_mode)) {
    MakeDirectory(to, S_IRWXU);
    for (const std::string& name : ListDirectory(from)) CopyAndSyncTree(from / name, to / name);
    SyncDirectory(to);
  } else if (S_ISREG(status.st_mode)) {
    File copy = File::Create(to, S_IRUSR | S_IWUSR);
    CopyBytes(File::Open(from), copy);
    copy.Sync();
    copy.Close();
  } else {
    throw Error(ErrorKind::kBadInput, "cannot move the special file {} to another file system",
                from.native());
  }
  CopyAttributes(status, to);
}

}  // namespace

void CopyBytes(const File& from, const File& to) {
  std::string buffer(256 * kKiB, '\0');
  while (const size_t count = from.ReadSome(buffer)) to.Write({buffer.data(), count});
}

void CopyAttributes(const struct stat& from, const fs::path& to) {
  std::ignore = chown(to.c_str(), from.st_uid, from.st_gid);
  const std::array<timespec, 2> times = {from.st_atim, from.st_mtim};
  if (chmod(to.c_str(), from.st_mode & (ACCESSPERMS | S_ISVTX)) != 0 ||
      utimensat(AT_FDCWD, to.c_str(), times.data(), 0) != 0) {
    throw MakeSystemError("set the mode and times of", to.native());
  }
}

void WriteFileAtomically(const fs::path& path, IfExists if_exists,
                         const std::function<void(const File&)>& write) {
  const ScopedPath temp_file(MakeTempPath(path));
  const int descriptor =
      open(temp_file.path().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) throw MakeSystemError("create", path.native());
  File file(descriptor, path);
  const bool replaces = if_exists == IfExists::kReplace && PathExists(path);
  if (replaces) CopyPermissions(path, temp_file.path());
  write(file);
  if (replaces) file.Sync();
  file.Close();
  if (replaces) return RenamePath(temp_file.path(), path);
  PublishTempFile(temp_file.path(), path);
}

void MovePath(const fs::path& from, const fs::path& to) {
  const int error = RenameNoReplace(from, to);
  if (error == 0) return;
  if (error != EXDEV) throw MakeSystemError("move", from.native() + " to " + to.native(), error);
  if (access(from.parent_path().c_str(), W_OK) != 0) throw MakeSystemError("move", from.native());
  const ScopedPath temp_file(MakeTempPath(to));
  CopyAndSyncTree(from, temp_file.path());
  PublishTempFile(temp_file.path(), to);
  SyncDirectory(to.parent_path());
  fs::remove_all(from);
}

}  // namespace faro::hadoop_fs
