#include "common/output/result_files.h"

#include <sys/xattr.h>

#include <algorithm>
#include <array>
#include <set>

#include "common/base/directory.h"

namespace faro {
namespace {

constexpr const char* kJobAttribute = "user.faro.job";

}  // namespace

bool IsPartName(std::string_view name) {
  if (!name.starts_with("part-")) return false;
  name.remove_prefix(name.starts_with("part-r-") || name.starts_with("part-m-") ? 7 : 5);
  const size_t digit_count = std::min(name.find_first_not_of("0123456789"), name.size());
  std::string_view extension = name.substr(digit_count);
  for (const std::string_view format : {".jsonl", ".parquet"}) {
    if (extension.starts_with(format)) extension.remove_prefix(format.size());
  }
  static const std::set<std::string_view> kCompressions = {"", ".gz", ".zst", ".bz2", ".deflate"};
  return digit_count >= 5 && kCompressions.contains(extension);
}

bool SetJobTag(const fs::path& path, std::string_view job_id) {
  return lsetxattr(path.c_str(), kJobAttribute, job_id.data(), job_id.size(), 0) == 0;
}

std::string GetJobTag(const fs::path& path) {
  std::array<char, 256> tag{};
  const ssize_t size = lgetxattr(path.c_str(), kJobAttribute, tag.data(), tag.size());
  return size > 0 ? std::string(tag.data(), size) : "";
}

std::vector<std::string> ListResultFiles(const fs::path& directory) {
  std::vector<std::string> names = ListDirectory(directory);
  std::erase(names, kSuccessMarker);
  // Six-digit part numbers sort after all five-digit ones.
  std::ranges::stable_sort(names, {}, [](const std::string& name) {
    if (!IsPartName(name)) return std::pair(name, size_t{0});
    return std::pair(name.substr(0, name.rfind('-') + 1) + '0', name.size());
  });
  return names;
}

}  // namespace faro
