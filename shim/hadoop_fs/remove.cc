// -rm, and its trash.

#include <algorithm>

#include "common/base/directory.h"
#include "common/base/machine.h"
#include "shim/hadoop_fs/commands.h"
#include "shim/hadoop_fs/glob.h"
#include "shim/hadoop_fs/transfer.h"

namespace faro::hadoop_fs {
namespace {

fs::path GetTrashRoot() {
  const fs::path home = GetEnvironmentVariable("HOME");
  if (!home.is_absolute())
    throw Error(ErrorKind::kBadInput, "cannot locate the trash: $HOME is not an absolute path");
  return fs::weakly_canonical(home / ".Trash");
}

// Returns `path` or, if it exists, `path` with a timestamp appended.
fs::path FindUnusedName(const fs::path& path) {
  fs::path name = path;
  for (int64_t time = GetUnixMilliseconds(); PathExists(name); ++time)
    name = path.native() + std::to_string(time);
  return name;
}

// Creates the directory in `trash` that mirrors `original`. A component is renamed if a previously
// trashed file or link has its name.
fs::path MakeDirectoryInTrash(const fs::path& trash, const fs::path& original) {
  fs::path directory = trash;
  MakeDirectory(directory, S_IRWXU);
  for (const fs::path& name : "Current" / original.relative_path()) {
    if (name.empty()) continue;
    directory /= name;
    if (!fs::is_directory(fs::symlink_status(directory))) directory = FindUnusedName(directory);
    MakeDirectory(directory, S_IRWXU);
  }
  return directory;
}

// Returns false if `path` is already in the trash.
bool MoveToTrash(const Path& path) {
  const fs::path trash = GetTrashRoot();
  const fs::path original = path.ResolveParentLinks();
  if (IsWithin(trash, original)) {
    throw Error(ErrorKind::kBadInput, "Cannot move `{}' to the trash, as it contains the trash",
                path.ToString());
  }
  if (IsWithin(original, trash)) return false;
  const fs::path trash_path =
      FindUnusedName(MakeDirectoryInTrash(trash, original.parent_path()) / original.filename());
  MovePath(original, trash_path);
  PrintToStderr(fmt::format("Moved: '{}' to trash at: {}", path.ToString(), trash_path.native()));
  return true;
}

// Does not require a valid $HOME, unlike GetTrashRoot.
bool IsInTrash(const Path& path) {
  return fs::path(GetEnvironmentVariable("HOME")).is_absolute() &&
         IsWithin(path.ResolveParentLinks(), GetTrashRoot() / "Current");
}

void RemovePath(Invocation& call, const Path& path) {
  if (path.IsDirectory() && !call.HasFlag("-r") && !call.HasFlag("-R"))
    throw path.MakeError(kIsDirectoryMessage);
  if (!path.absolute().has_relative_path()) throw path.MakeError("The root is never removed");
  if (!IsInTrash(path)) call.CheckRegistered(path);
  try {
    if (!call.HasFlag("-skipTrash") && MoveToTrash(path)) return;
  } catch (const std::exception& error) {
    throw Error(ErrorKind::kHost, "{}. Consider using -skipTrash option", error.what());
  }
  std::error_code error;
  fs::remove_all(path.absolute(), error);
  if (error) throw path.MakeError(error.message());
  fmt::print("Deleted {}\n", path.ToString());
}

}  // namespace

void RunRm(Invocation& call) {
  // All globs are expanded first, so that none matches a path that this command has moved to the
  // trash.
  std::vector<Path> paths;
  for (const std::string& operand : call.operands) {
    call.RunAndReportErrors([&] {
      std::ranges::move(call.HasFlag("-f") ? MatchGlob(operand) : ExpandOperand(operand),
                        std::back_inserter(paths));
    });
  }
  for (const Path& path : paths) {
    call.RunAndReportErrors([&] {
      if (path.Exists()) {
        RemovePath(call, path);
        UnregisterDirectory(path.absolute());
      } else if (!call.HasFlag("-f")) {
        throw path.MakeError(kNotFoundMessage);
      }
    });
  }
}

}  // namespace faro::hadoop_fs
