#include "shim/hadoop_fs/path.h"

#include <algorithm>

#include "common/base/directory.h"

namespace faro::hadoop_fs {
namespace {

fs::path NormalizePath(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  if (normal.relative_path().empty()) return "/";
  return normal.has_filename() ? normal : normal.parent_path();
}

// The value is cached on first use, since a command may move or remove the working directory.
const fs::path& GetInitialWorkingDirectory() {
  static const fs::path kDirectory = fs::current_path();
  return kDirectory;
}

}  // namespace

std::string StripScheme(const std::string& text) {
  std::string path = text.starts_with("file:/") ? text.substr(5) : text;
  const size_t slash = path.find('/');
  const bool has_scheme = slash != std::string::npos && slash > 0 && path[slash - 1] == ':';
  const bool has_host = path.starts_with("//") && !path.starts_with("///");
  if (has_scheme || has_host) {
    throw Error(ErrorKind::kBadInput,
                "`{}': without a real Hadoop, only local paths and file:/// are supported", text);
  }
  return path;
}

bool IsWithin(const fs::path& path, const fs::path& directory) {
  return std::mismatch(directory.begin(), directory.end(), path.begin(), path.end()).first ==
         directory.end();
}

Path::Path(const std::string& text) {
  const fs::path path = StripScheme(text);
  if (path.is_absolute()) form_ = text.starts_with('/') ? Form::kAbsolute : Form::kUrl;
  absolute_ = NormalizePath(path.is_absolute() ? path : GetInitialWorkingDirectory() / path);
}

std::string Path::ToString() const {
  if (form_ == Form::kRelative) return absolute_.lexically_relative(GetInitialWorkingDirectory());
  return (form_ == Form::kUrl ? "file://" : "") + absolute_.native();
}

Path Path::GetChild(const std::string& name) const {
  Path child = *this;
  child.absolute_ = NormalizePath(absolute_ / name);
  return child;
}

std::vector<Path> Path::ListChildren() const {
  std::vector<Path> children;
  for (const std::string& name : ListDirectory(absolute_)) children.push_back(GetChild(name));
  return children;
}

bool Path::Exists() const {
  struct stat status{};
  if (lstat(absolute_.c_str(), &status) == 0) return true;
  if (errno == ENOENT || errno == ENOTDIR) return false;
  throw MakeError(std::generic_category().message(errno));
}

bool Path::IsDirectory() const {
  std::error_code ignored;
  return fs::is_directory(absolute_, ignored);
}

struct stat Path::GetStatus() const {
  struct stat status{};
  if (stat(absolute_.c_str(), &status) == 0 || lstat(absolute_.c_str(), &status) == 0)
    return status;
  throw MakeError(std::generic_category().message(errno));
}

fs::path Path::ResolveParentLinks() const {
  return fs::weakly_canonical(absolute_.parent_path()) / absolute_.filename();
}

void Path::CheckNoSymlinkLoop() const {
  if (!fs::is_symlink(absolute_)) return;
  for (fs::path ancestor = absolute_; ancestor.has_relative_path();) {
    ancestor = ancestor.parent_path();
    if (fs::equivalent(ancestor, absolute_))
      throw MakeError("Is a link to a directory that contains it");
  }
}

Error Path::MakeError(std::string_view cause) const {
  return {ErrorKind::kBadInput, "`{}': {}", ToString(), cause};
}

}  // namespace faro::hadoop_fs
