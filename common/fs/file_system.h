#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/fs/streams.h"

namespace faro {

// A file's metadata at listing time. The job fails if the file differs later.
struct InputFile {
  std::string path;  // Absolute, or a URL.
  std::string name;  // As the user would write it. The extension determines the compression.
  uint64_t size = 0;
  std::optional<int64_t> modified_ns;
  std::string etag;       // Replaces `modified_ns` for an S3 object.
  uint64_t identity = 0;  // Equal on another host only if `path` names the same file there.
  uint32_t index = 0;     // The index among the job's files.
  // The number of partition directories between the input directory and the file.
  uint32_t partition_depth = 0;
};

// Options for listing directories. Directories and globs always exclude hidden names.
struct ListRules {
  enum class Subdirectories { kReject, kRead, kSkip };

  // Whether to read a subdirectory of an input directory. Throws kBadInput for kReject.
  bool ShouldReadSubdirectory(const std::string& subdirectory) const;

  // Whether the subdirectory is named NAME=VALUE and `reads_partitions` is set.
  bool IsPartition(const std::string& subdirectory) const;

  // Whether directories and globs exclude an entry called `name`.
  bool IsHiddenName(const std::string& name) const;

  // Whether `pattern` has a ** that matches any number of directories.
  bool IsRecursiveGlob(std::string_view pattern) const;

  // Counts the NAME=VALUE directories at the end of `directory`, which is a match of the glob
  // `pattern` or the parent of one. Those before the first wildcard are not counted, just as an
  // input directory itself is not.
  uint32_t CountMatchedPartitions(std::string_view pattern, std::string directory) const;

  Subdirectories subdirectories = Subdirectories::kReject;
  bool reads_partitions = false;
  bool enable_globstar = true;
  // The remedy that the kReject error suggests. If empty, the error suggests a glob.
  std::string subdirectory_hint;
  // If not empty, even explicitly named hidden files are rejected, and the error attributes that
  // rule to this name.
  std::string hidden_by;
};

inline bool IsHidden(const std::string& name) {
  return name.starts_with('_') || name.starts_with('.');
}

// Spark's rule, which exempts a partition such as _day=1.
inline bool IsHiddenInDataset(const std::string& name) {
  return IsHidden(name) && !(name.starts_with('_') && name.contains('='));
}

// The storage interface for a job's input and output.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // Returns the files that `pattern` (a file, a directory or a glob) matches, sorted by name.
  // Throws kBadInput for a missing path, or a glob without a match.
  virtual std::vector<InputFile> List(const std::string& pattern, const ListRules& rules) = 0;
  // Opens the raw bytes of `file` at `offset`. Throws kBadInput, now or when reading, if the file
  // has changed since it was listed.
  virtual std::unique_ptr<Source> Open(const InputFile& file, uint64_t offset) = 0;
  // Creates the file `path` in an attempt's output directory.
  virtual std::unique_ptr<Sink> Create(const std::string& path) = 0;
  // Makes the directory entries of the files created so far as durable as their contents.
  virtual void SyncNames() {}
};

inline constexpr std::string_view kS3Scheme = "s3://";

// Whether `path` is a path in a host's file system, and not a URL.
inline bool IsLocalPath(std::string_view path) { return !path.starts_with(kS3Scheme); }

// Dispatches each path to the file system for its scheme. `local` and `s3` must outlive this
// object.
class SchemeFileSystem final : public FileSystem {
 public:
  SchemeFileSystem(FileSystem& local, FileSystem& s3) : local_(local), s3_(s3) {}

  std::vector<InputFile> List(const std::string& pattern, const ListRules& rules) override {
    return SelectFileSystem(pattern).List(pattern, rules);
  }
  std::unique_ptr<Source> Open(const InputFile& file, uint64_t offset) override {
    return SelectFileSystem(file.path).Open(file, offset);
  }
  std::unique_ptr<Sink> Create(const std::string& path) override {
    return SelectFileSystem(path).Create(path);
  }
  void SyncNames() override { local_.SyncNames(); }

 private:
  FileSystem& SelectFileSystem(std::string_view path) { return IsLocalPath(path) ? local_ : s3_; }

  FileSystem& local_;
  FileSystem& s3_;
};

}  // namespace faro
