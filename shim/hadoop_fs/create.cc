// -mkdir and -touchz.

#include <fcntl.h>

#include "common/base/directory.h"
#include "shim/hadoop_fs/commands.h"

namespace faro::hadoop_fs {
namespace {

void MakeNewDirectory(const Path& path, bool with_parents) {
  if (path.Exists()) {
    if (!path.IsDirectory()) throw path.MakeError(kNotDirectoryMessage);
    if (!with_parents) throw path.MakeError(kExistsMessage);
    return;
  }
  const Path parent = path.GetChild("..");
  if (with_parents) {
    MakeNewDirectory(parent, true);
  } else if (!parent.Exists()) {
    throw parent.MakeError(kNotFoundMessage);
  }
  MakeDirectory(path.absolute());
}

void TouchEmptyFile(Invocation& call, const Path& path) {
  if (!path.Exists()) {
    if (!path.GetChild("..").Exists()) throw path.MakeError(kNotFoundMessage);
    File::Create(path.absolute()).Close();
    return RegisterFiles(path.absolute());
  }
  if (path.IsDirectory()) throw path.MakeError(kIsDirectoryMessage);
  if (path.GetStatus().st_size != 0) throw path.MakeError("Not a zero-length file");
  const bool was_registered = call.IsRegistered(path);
  if (utimensat(AT_FDCWD, path.absolute().c_str(), nullptr, 0) != 0)
    throw MakeSystemError("touch", path.ToString());
  if (was_registered) RegisterFiles(path.absolute());
}

}  // namespace

void RunMkdir(Invocation& call) {
  for (const Path& path : call.ExpandOperands())
    call.RunAndReportErrors([&] { MakeNewDirectory(path, call.HasFlag("-p")); });
}

void RunTouchz(Invocation& call) {
  for (const Path& path : call.ExpandOperands())
    call.RunAndReportErrors([&] { TouchEmptyFile(call, path); });
}

}  // namespace faro::hadoop_fs
