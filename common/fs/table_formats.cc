#include "common/fs/table_formats.h"

#include <fnmatch.h>

#include <system_error>

#include "common/base/error.h"

namespace faro {
namespace {

bool IsTableRoot(const fs::path& directory, const TableFormatMarker& marker) {
  const fs::path log_directory = directory / marker.log_directory;
  std::error_code error;
  if (marker.entry_pattern.empty()) return fs::is_directory(log_directory, error);
  for (fs::directory_iterator entry(log_directory, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (marker.MatchesEntry(entry->path().filename())) return true;
  }
  return false;
}

}  // namespace

bool TableFormatMarker::MatchesEntry(const std::string& name) const {
  return entry_pattern.empty() ||
         fnmatch(std::string(entry_pattern).c_str(), name.c_str(), FNM_EXTMATCH) == 0;
}

void TableFormatMarker::ThrowUnsupportedError(std::string_view input,
                                              std::string_view table_root) const {
  throw Error(ErrorKind::kBadInput,
              "{}: {} is a table in {} format (it has {}/), which is not supported: its files also "
              "hold replaced and deleted rows. Export the current snapshot to plain Parquet with a "
              "reader of that format, such as Spark, and use the export as the input",
              input, table_root, format_name, log_directory);
}

void LocalTableFormatChecker::CheckDirectory(const fs::path& directory, std::string_view input) {
  if (!checked_directories_.insert(directory).second) return;
  for (const TableFormatMarker& marker : kTableFormatMarkers) {
    if (IsTableRoot(directory, marker)) marker.ThrowUnsupportedError(input, directory.native());
  }
  for (const TableFormatMarker& marker : kTableFormatMarkers) {
    const bool is_log = directory.filename() == marker.log_directory;
    if (is_log && IsTableRoot(directory.parent_path(), marker)) return;
  }
  CheckDirectory(directory.parent_path(), input);
}

}  // namespace faro
