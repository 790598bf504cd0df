#pragma once

#include <sys/stat.h>

#include <string>
#include <vector>

#include "common/base/error.h"
#include "common/base/file.h"

namespace faro::hadoop_fs {

// A local path, which need not exist. As in Hadoop, ".." is resolved lexically, without following
// symbolic links.
class Path {
 public:
  // `text` is a plain path or a file: URL. Throws kBadInput for any other file system.
  explicit Path(const std::string& text);

  const fs::path& absolute() const { return absolute_; }
  // Returns the path as Hadoop prints it: relative, absolute or a URL, like the constructor's
  // `text`.
  std::string ToString() const;

  Path GetChild(const std::string& name) const;
  // Returns the directory's entries, including hidden ones, sorted by name.
  std::vector<Path> ListChildren() const;

  // Returns true for a symbolic link, even a dangling one.
  bool Exists() const;
  // The next two methods follow symbolic links.
  bool IsDirectory() const;
  struct stat GetStatus() const;

  // Returns the absolute path with symbolic links resolved in every component but the last.
  fs::path ResolveParentLinks() const;
  // Throws if this path is a symbolic link to an ancestor directory, which would make a traversal
  // infinite.
  void CheckNoSymlinkLoop() const;

  // Returns an error in Hadoop's format: `PATH': CAUSE
  Error MakeError(std::string_view cause) const;

 private:
  enum class Form { kRelative, kAbsolute, kUrl };

  Form form_ = Form::kRelative;
  fs::path absolute_;
};

// Returns the local path of `text`, a plain path or a file: URL. Throws like Path's constructor.
std::string StripScheme(const std::string& text);

// Returns whether `path` equals `directory` or is below it. The comparison is lexical.
bool IsWithin(const fs::path& path, const fs::path& directory);

inline constexpr std::string_view kNotFoundMessage = "No such file or directory";
inline constexpr std::string_view kExistsMessage = "File exists";
inline constexpr std::string_view kIsDirectoryMessage = "Is a directory";
inline constexpr std::string_view kNotDirectoryMessage = "Is not a directory";

}  // namespace faro::hadoop_fs
