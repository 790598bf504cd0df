#include "shim/hadoop_fs/registry.h"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "common/base/directory.h"
#include "common/base/error.h"
#include "common/base/machine.h"

namespace faro::hadoop_fs {
namespace {

// The registry mirrors the directory tree. Each directory has one file of NUL-terminated records.
constexpr const char* kRecordsFileName = ".faro-records";

fs::path GetRegistryRoot() {
  return fs::path(GetEnvironmentVariable("XDG_STATE_HOME",
                                         GetEnvironmentVariable("HOME") + "/.local/state")) /
         "faro-hadoop-fs/v1";
}

fs::path GetMirrorDirectory(const fs::path& directory) {
  return GetRegistryRoot() / fs::weakly_canonical(directory).relative_path();
}

bool IsRealDirectory(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }

std::string FormatRecord(const fs::path& file) {
  struct stat status{};
  if (lstat(file.c_str(), &status) != 0) throw MakeSystemError("examine", file.native());
  return fmt::format("{} {} {}.{:09} {}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, file.filename().native());
}

}  // namespace

void RegisterFiles(const fs::path& path) {
  if (IsRealDirectory(path)) {
    for (const std::string& name : ListDirectory(path)) RegisterFiles(path / name);
    return;
  }
  const std::string record = FormatRecord(path);
  const fs::path records_path = GetMirrorDirectory(path.parent_path()) / kRecordsFileName;
  if (!PathExists(records_path)) {
    MakeDirectories(GetRegistryRoot().parent_path());
    MakeDirectory(GetRegistryRoot(), S_IRWXU);
    fs::create_directories(records_path.parent_path());
  }
  // O_APPEND keeps the records of concurrent commands.
  const int descriptor =
      open(records_path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) throw MakeSystemError("write", records_path.native());
  File(descriptor, records_path).Write(record + '\0');
}

void UnregisterDirectory(const fs::path& directory) { RemoveTree(GetMirrorDirectory(directory)); }

std::optional<fs::path> RegistryReader::FindUnregisteredFile(const fs::path& path) {
  if (IsRealDirectory(path)) {
    for (const std::string& name : ListDirectory(path)) {
      if (auto file = FindUnregisteredFile(path / name)) return file;
    }
    return std::nullopt;
  }
  std::set<std::string>& records = records_by_directory_[path.parent_path()];
  const std::string record = FormatRecord(path);
  // Reloads on a miss, since this command may have registered the file after the last load.
  if (!records.contains(record)) {
    const fs::path records_path = GetMirrorDirectory(path.parent_path()) / kRecordsFileName;
    if (PathExists(records_path))
      records = absl::StrSplit(File::Open(records_path).ReadToEnd(), '\0');
  }
  return records.contains(record) ? std::nullopt : std::optional(path);
}

}  // namespace faro::hadoop_fs
