#include "common/fs/local_listing.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <system_error>

#include "common/base/directory.h"
#include "common/base/durable_file.h"
#include "common/base/error.h"
#include "common/base/hash.h"
#include "common/fs/glob.h"
#include "common/fs/table_formats.h"

namespace faro {
namespace {

// In procfs and some FUSE mounts, a regular file has content although its st_size is 0.
bool HasContent(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) throw MakeSystemError("open", path.native());
  char byte = 0;
  const bool is_empty = read(descriptor, &byte, 1) == 0;
  close(descriptor);
  return !is_empty;
}

class LocalFileLister {
 public:
  LocalFileLister(fs::path working_directory, const ListRules& rules)
      : working_directory_(std::move(working_directory)), rules_(rules) {}

  std::vector<InputFile> List(const std::string& pattern) && {
    if (pattern.empty()) throw Error(ErrorKind::kBadInput, "an input's path is empty");
    if (const fs::path name = fs::path(pattern).filename();
        !rules_.hidden_by.empty() && IsHidden(name) && name != "." && name != "..") {
      throw Error(ErrorKind::kBadInput,
                  "{}: no file matches, since {} hides names that start with _ or .", pattern,
                  rules_.hidden_by);
    }
    std::error_code ignored;
    if (pattern.find_first_of(kGlobCharacters) != std::string::npos &&
        !fs::exists(working_directory_ / pattern, ignored)) {
      AddGlob(pattern);
    } else {
      AddFileOrDirectory(pattern, 0);
    }
    return std::move(files_);
  }

 private:
  void AddGlob(const std::string& pattern) {
    std::vector<std::string> matches =
        ExpandGlob(working_directory_, pattern, rules_.enable_globstar);
    std::erase_if(matches,
                  [&](const fs::path& match) { return rules_.IsHiddenName(match.filename()); });
    if (matches.empty()) throw Error(ErrorKind::kBadInput, "{}: no file matches", pattern);

    const bool is_recursive = rules_.IsRecursiveGlob(pattern);
    for (const fs::path match : matches) {
      if (!S_ISDIR(StatReadablePath(match).st_mode)) {
        CheckTableFormat(match.parent_path(), match);
        AddFileOrDirectory(match, rules_.CountMatchedPartitions(pattern, match.parent_path()));
      } else if (!is_recursive || !MatchesEveryName(pattern)) {
        AddFileOrDirectory(match, rules_.CountMatchedPartitions(pattern, match));
      }
    }
    // A recursive glob can match both a directory and a file inside it.
    std::set<std::string> names;
    std::erase_if(files_, [&](const InputFile& file) { return !names.insert(file.name).second; });
  }

  void CheckTableFormat(const fs::path& directory, const fs::path& input) {
    table_format_checker_.CheckDirectory(fs::canonical(working_directory_ / directory / "."),
                                         input.native());
  }

  struct stat StatReadablePath(const fs::path& name) const {
    const fs::path path = working_directory_ / name;
    struct stat status{};
    if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0) {
      throw Error(ErrorKind::kBadInput, "{}: {}", name.native(),
                  std::generic_category().message(errno));
    }
    return status;
  }

  void AddFileOrDirectory(const fs::path& name, uint32_t partition_depth) {
    const struct stat status = StatReadablePath(name);
    if (!S_ISDIR(status.st_mode)) return AddFile(name, status, partition_depth);
    CheckTableFormat(name, name);
    for (const std::string& child : ListDirectory(working_directory_ / name)) {
      if (rules_.IsHiddenName(child)) continue;
      const bool is_directory = S_ISDIR(StatReadablePath(name / child).st_mode);
      if (is_directory && !rules_.ShouldReadSubdirectory(name / child)) continue;
      const bool is_partition = is_directory && rules_.IsPartition(child);
      AddFileOrDirectory(name / child, partition_depth + (is_partition ? 1 : 0));
    }
  }

  void AddFile(const fs::path& name, const struct stat& status, uint32_t partition_depth) {
    if (!S_ISREG(status.st_mode)) {
      throw Error(ErrorKind::kBadInput, "{}: is not a regular file", name.native());
    }
    if (status.st_size == 0 && HasContent(working_directory_ / name)) {
      throw Error(ErrorKind::kBadInput,
                  "{}: the file system reports a size of 0, but the file is not empty; copy it "
                  "first, or pipe it to stdin with cat",
                  name.native());
    }
    InputFile& file = files_.emplace_back();
    // The directory is resolved in this process, where links such as /proc/self have the target
    // that the user intended. The file name is not, since its extension determines the compression.
    file.path = fs::canonical((working_directory_ / name).parent_path()) / name.filename();
    file.name = name;
    file.size = status.st_size;
    file.modified_ns = GetModifiedNanoseconds(status);
    file.identity = GetFileVersion(status);
    file.partition_depth = partition_depth;
  }

  fs::path working_directory_;
  const ListRules& rules_;
  LocalTableFormatChecker table_format_checker_;
  std::vector<InputFile> files_;
};

}  // namespace

std::vector<InputFile> ListLocalFiles(const fs::path& working_directory, const std::string& pattern,
                                      const ListRules& rules) {
  return LocalFileLister(working_directory, rules).List(pattern);
}

bool IsLocallyReadable(const InputFile& file) {
  struct stat status{};
  return stat(file.path.c_str(), &status) == 0 && GetFileVersion(status) == file.identity &&
         access(file.path.c_str(), R_OK) == 0;
}

uint64_t ComputeListingFingerprint(const std::vector<InputFile>& files, uint64_t seed) {
  for (const InputFile& file : files) {
    seed = HashBytes(fmt::format("{} {} {}", file.name, file.size, file.modified_ns.value_or(0)),
                     seed);
  }
  return seed;
}

int64_t GetModifiedNanoseconds(const struct stat& status) {
  return status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
}

}  // namespace faro
