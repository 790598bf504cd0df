// The commands that have sources and a destination.

#include <fcntl.h>
#include <unistd.h>

#include "common/base/directory.h"
#include "shim/hadoop_fs/commands.h"
#include "shim/hadoop_fs/transfer.h"

namespace faro::hadoop_fs {
namespace {

// The file system in which Hadoop would create a copy.
enum class TargetSystem { kLocal, kHadoop };

// Removes and returns the last operand if there are several. Otherwise returns the working
// directory.
std::string PopDestination(Invocation& call) {
  if (call.operands.size() < 2) return ".";
  std::string destination_operand = std::move(call.operands.back());
  call.operands.pop_back();
  return destination_operand;
}

Path GetUniqueMatch(const std::string& operand) {
  const std::vector<Path> matches = ExpandOperand(operand);
  if (matches.size() > 1) throw Error(ErrorKind::kBadInput, "`{}': Too many matches", operand);
  return matches.front();
}

// Returns true for a path such as /dev/stdout, which must never be replaced, even if it resolves to
// a regular file.
bool IsDevice(const Path& path) {
  const fs::path directory = path.absolute().parent_path();
  std::error_code ignored;
  return directory == "/dev" || directory == "/dev/fd" || fs::is_other(path.absolute(), ignored);
}

// The destination of a command's sources: an existing directory, or else a new path.
class Destination {
 public:
  // Throws unless `path` is a valid destination for `source_count` sources.
  Destination(Path path, const std::string& operand, size_t source_count)
      : path_(std::move(path)), is_directory_(path_.IsDirectory()) {
    if (is_directory_) return;
    const bool requires_directory =
        source_count > 1 || operand.ends_with('/') || operand.ends_with("/.");
    if (requires_directory)
      throw path_.MakeError(path_.Exists() ? kNotDirectoryMessage : kNotFoundMessage);
    if (!path_.GetChild("..").IsDirectory()) throw path_.MakeError(kNotFoundMessage);
  }

  Path GetTargetPath(const Path& source) const {
    return is_directory_ ? path_.GetChild(source.absolute().filename()) : path_;
  }

 private:
  Path path_;
  bool is_directory_;
};

void CheckTargetIsOutsideSource(const Path& directory, const Path& target) {
  const fs::path from = fs::canonical(directory.absolute());
  const fs::path to = fs::weakly_canonical(target.absolute());
  if (!IsWithin(to, from)) return;
  throw Error(ErrorKind::kBadInput, "`{}' to `{}': {}", directory.ToString(), target.ToString(),
              from == to ? "are identical" : "is a subdirectory of itself");
}

void CopyFile(Invocation& call, const File& source, const Path& target, TargetSystem system,
              const std::optional<struct stat>& attributes = {}) {
  if (target.Exists()) {
    if (!call.HasFlag("-f") || target.IsDirectory() || IsDevice(target))
      throw target.MakeError(kExistsMessage);
    std::error_code ignored;
    // A copy onto itself must not register the user's original.
    if (fs::equivalent(fmt::format("/proc/self/fd/{}", source.descriptor()), target.absolute(),
                       ignored)) {
      return;
    }
    if (system == TargetSystem::kHadoop) call.CheckRegistered(target);
  }
  WriteFileAtomically(target.absolute(), call.HasFlag("-f") ? IfExists::kReplace : IfExists::kFail,
                      [&](const File& copy) { CopyBytes(source, copy); });
  if (attributes) CopyAttributes(*attributes, target.absolute());
  if (system == TargetSystem::kHadoop) RegisterFiles(target.absolute());
}

void CopyTree(Invocation& call, const Path& source, const Path& target, TargetSystem system) {
  const struct stat status = source.GetStatus();
  if (!S_ISDIR(status.st_mode)) {
    return CopyFile(call, File::Open(source.absolute()), target, system,
                    call.HasFlag("-p") ? std::optional(status) : std::nullopt);
  }
  CheckTargetIsOutsideSource(source, target);
  if (target.Exists() && !target.IsDirectory()) throw target.MakeError(kExistsMessage);
  MakeDirectory(target.absolute());
  call.ForEachExistingPath(source.ListChildren(), [&](const Path& child) {
    if (fs::is_other(child.absolute())) throw child.MakeError("Is not a regular file");
    if (child.IsDirectory()) child.CheckNoSymlinkLoop();
    CopyTree(call, child, target.GetChild(child.absolute().filename()), system);
  });
  if (call.HasFlag("-p")) CopyAttributes(status, target.absolute());
}

void CopyAll(Invocation& call, const std::vector<Path>& sources, const Destination& destination,
             TargetSystem system) {
  call.ForEachExistingPath(sources, [&](const Path& source) {
    CopyTree(call, source, destination.GetTargetPath(source), system);
  });
}

// Returns the operands that are files, and the files directly in the operands that are directories.
std::vector<Path> ListFilesToMerge(Invocation& call) {
  std::vector<Path> files;
  call.ForEachExistingPath(call.ExpandOperands(), [&](const Path& path) {
    for (const Path& file : path.IsDirectory() ? path.ListChildren() : std::vector{path}) {
      if (!file.IsDirectory()) files.push_back(file);
    }
  });
  return files;
}

}  // namespace

void RunPut(Invocation& call) {
  const std::string destination_operand = PopDestination(call);
  const Destination destination(GetUniqueMatch(destination_operand), destination_operand,
                                call.operands.size());
  if (call.operands.size() == 1 && call.operands.front() == "-") {
    return CopyFile(call, File::Duplicate(STDIN_FILENO, "stdin"),
                    destination.GetTargetPath(Path("-")), TargetSystem::kHadoop);
  }
  // Hadoop does not expand globs in local sources; the shell does.
  CopyAll(call, std::vector<Path>(call.operands.begin(), call.operands.end()), destination,
          TargetSystem::kHadoop);
}

void RunGet(Invocation& call) {
  const std::string destination_operand = PopDestination(call);
  const std::vector<Path> sources = call.ExpandOperands();
  CopyAll(call, sources,
          Destination(Path(destination_operand), destination_operand, sources.size()),
          TargetSystem::kLocal);
}

void RunCp(Invocation& call) {
  const std::string destination_operand = PopDestination(call);
  const std::vector<Path> sources = call.ExpandOperands();
  CopyAll(call, sources,
          Destination(GetUniqueMatch(destination_operand), destination_operand, sources.size()),
          TargetSystem::kHadoop);
}

void RunMv(Invocation& call) {
  const std::string destination_operand = PopDestination(call);
  const std::vector<Path> sources = call.ExpandOperands();
  const Destination destination(GetUniqueMatch(destination_operand), destination_operand,
                                sources.size());
  call.ForEachExistingPath(sources, [&](const Path& source) {
    const Path target = destination.GetTargetPath(source);
    if (source.IsDirectory()) CheckTargetIsOutsideSource(source, target);
    if (target.Exists()) throw target.MakeError(kExistsMessage);
    call.CheckRegistered(source);
    MovePath(source.absolute(), target.absolute());
    UnregisterDirectory(source.absolute());
    RegisterFiles(target.absolute());
  });
}

void RunGetMerge(Invocation& call) {
  const Path target(PopDestination(call));
  if (target.IsDirectory()) throw target.MakeError(kIsDirectoryMessage);
  const std::vector<Path> files = ListFilesToMerge(call);
  if (call.failed()) return;
  const auto write_merged_files = [&](const File& merged) {
    for (const Path& file : files) {
      const bool is_empty = file.GetStatus().st_size == 0;
      if (!is_empty) CopyBytes(File::Open(file.absolute()), merged);
      if (call.HasFlag("-nl") && !(is_empty && call.HasFlag("-skip-empty-file")))
        merged.Write("\n");
    }
  };

  const char* const name = target.absolute().c_str();
  // Replacing a file requires no write permission on it, but a read-only file must not be replaced.
  if (access(name, W_OK) != 0 && errno != ENOENT) throw MakeSystemError("write", target.ToString());
  if (IsDevice(target)) {
    const int descriptor = open(name, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor < 0) throw MakeSystemError("write", target.ToString());
    return write_merged_files(File(descriptor, target.ToString()));
  }
  MakeDirectories(target.absolute().parent_path());
  WriteFileAtomically(fs::weakly_canonical(target.absolute()), IfExists::kReplace,
                      write_merged_files);
}

}  // namespace faro::hadoop_fs
