#include "common/fs/file_system.h"

#include <algorithm>

#include "common/base/error.h"
#include "common/fs/glob.h"

namespace faro {

bool ListRules::IsPartition(const std::string& subdirectory) const {
  const std::string name = subdirectory.substr(subdirectory.rfind('/') + 1);
  return reads_partitions && name.find('=') != std::string::npos && !name.starts_with('=');
}

bool ListRules::IsHiddenName(const std::string& name) const {
  return hidden_by.empty() ? IsHiddenInDataset(name) : IsHidden(name);
}

bool ListRules::IsRecursiveGlob(std::string_view pattern) const {
  return enable_globstar && HasGlobstar(pattern);
}

uint32_t ListRules::CountMatchedPartitions(std::string_view pattern, std::string directory) const {
  const auto literal_depth =
      std::ranges::count(pattern.substr(0, pattern.find_first_of(kGlobCharacters)), '/');
  while (directory.ends_with('/')) directory.pop_back();
  uint32_t partition_count = 0;
  while (std::ranges::count(directory, '/') >= literal_depth && IsPartition(directory)) {
    ++partition_count;
    const size_t slash = directory.rfind('/');
    directory.resize(slash == std::string::npos ? 0 : slash);
  }
  return partition_count;
}

bool ListRules::ShouldReadSubdirectory(const std::string& subdirectory) const {
  if (IsPartition(subdirectory)) return true;
  if (subdirectories != Subdirectories::kReject) return subdirectories == Subdirectories::kRead;
  const std::string glob =
      fmt::format("the glob '{}/*'", subdirectory.substr(0, subdirectory.rfind('/')));
  throw Error(ErrorKind::kBadInput,
              "{}: is a directory inside an input directory; to read it too, use {}", subdirectory,
              subdirectory_hint.empty() ? glob : subdirectory_hint);
}

}  // namespace faro
