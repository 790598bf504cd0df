#include "common/fs/s3/table_format_checker.h"

#include <fmt/core.h>

#include <utility>

#include "common/fs/file_system.h"
#include "common/fs/glob.h"

namespace faro::s3 {

void TableFormatChecker::RecordObject(const std::string& url) {
  for (const TableFormatMarker& marker : kTableFormatMarkers) {
    const std::string infix = fmt::format("/{}/", marker.log_directory);
    const size_t start = url.rfind(infix);
    if (start != std::string::npos && marker.MatchesEntry(url.substr(start + infix.size()))) {
      markers_by_root_.emplace(url.substr(0, start), &marker);
    }
  }
}

void TableFormatChecker::CheckObject(const std::string& url, const std::string& pattern) {
  // Probes cost requests, and these tables store their rows in no other formats.
  const bool may_be_table_data =
      url.ends_with(".parquet") || url.ends_with(".orc") || url.ends_with(".avro");
  if (may_be_table_data && !std::exchange(has_probed_, true)) ProbeAncestors(pattern);
  for (const auto& [root, marker] : markers_by_root_) {
    if (url.starts_with(root + "/") &&
        !url.starts_with(fmt::format("{}/{}/", root, marker->log_directory))) {
      marker->ThrowUnsupportedError(pattern, root);
    }
  }
}

void TableFormatChecker::ProbeAncestors(const std::string& pattern) {
  const std::string prefix = pattern.substr(0, pattern.find_first_of(kGlobCharacters));
  for (size_t slash = prefix.find('/', kS3Scheme.size()); slash != std::string::npos;
       slash = prefix.find('/', slash + 1)) {
    for (const TableFormatMarker& marker : kTableFormatMarkers) {
      try {
        client_.List(fmt::format("{}/{}/", prefix.substr(0, slash), marker.log_directory),
                     [this](const Object& object) { RecordObject(object.url); });
      } catch (const ForbiddenError&) {
        break;  // A policy may allow listing only below the input.
      }
    }
  }
}

}  // namespace faro::s3
