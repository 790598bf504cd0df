#include "shim/hadoop_fs/status_text.h"

#include <fmt/chrono.h>
#include <grp.h>
#include <pwd.h>

#include <cmath>

namespace faro::hadoop_fs {

std::string FormatPermissions(const struct stat& status) {
  std::string letters = "rwxrwxrwx";
  for (size_t i = 0; i < letters.size(); ++i) {
    if ((status.st_mode & (S_IRUSR >> i)) == 0) letters[i] = '-';
  }
  if ((status.st_mode & S_ISVTX) != 0) letters.back() = letters.back() == 'x' ? 't' : 'T';
  return letters;
}

std::string GetOwnerName(const struct stat& status) {
  const passwd* const user = getpwuid(status.st_uid);
  return user != nullptr ? user->pw_name : std::to_string(status.st_uid);
}

std::string GetGroupName(const struct stat& status) {
  const group* const entry = getgrgid(status.st_gid);
  return entry != nullptr ? entry->gr_name : std::to_string(status.st_gid);
}

std::string FormatLocalTime(const timespec& time) {
  return fmt::format("{:%Y-%m-%d %H:%M}", fmt::localtime(time.tv_sec));
}

std::string FormatUtcTime(const timespec& time) {
  return fmt::format("{:%Y-%m-%d %H:%M:%S}", fmt::gmtime(time.tv_sec));
}

std::string FormatHumanReadableSize(uint64_t bytes) {
  constexpr uint64_t kUnitFactor = 1024;
  if (bytes < kUnitFactor) return std::to_string(bytes);
  uint64_t unit = 1;
  for (const char letter : std::string_view("KMGTPE")) {
    unit *= kUnitFactor;
    const double rounded =
        std::round(static_cast<double>(bytes) / static_cast<double>(unit) * 10) / 10;
    if (rounded >= kUnitFactor) continue;
    return fmt::format("{:.{}f} {}", rounded, bytes % unit == 0 ? 0 : 1, letter);
  }
  return std::to_string(bytes);
}

}  // namespace faro::hadoop_fs
