#pragma once

// Delta Lake, Hudi and Iceberg keep replaced and deleted rows in a table's directory, and only the
// table's log says which rows are current. Faro does not read those logs, so it rejects the files.

#include <array>
#include <set>
#include <string_view>

#include "common/base/file.h"

namespace faro {

struct TableFormatMarker {
  std::string_view format_name;
  std::string_view log_directory;  // A child of the table's root directory.
  // If not empty, the directory is a log only if one of its entries matches this fnmatch(3)
  // pattern, which has FNM_EXTMATCH's syntax.
  std::string_view entry_pattern;

  bool MatchesEntry(const std::string& name) const;
  // Throws kBadInput for `input`, which lies in a table of this format at `table_root`.
  [[noreturn]] void ThrowUnsupportedError(std::string_view input,
                                          std::string_view table_root) const;
};

inline constexpr auto kTableFormatMarkers = std::to_array<TableFormatMarker>({
    {"Delta Lake", "_delta_log"},
    {"Apache Hudi", ".hoodie"},
    {"Apache Iceberg", "metadata", "?(v)[0-9]*.metadata.json?(.gz)"},
});

// Checks local paths, and examines each directory only once.
class LocalTableFormatChecker {
 public:
  // Throws kBadInput, naming `input`, if `directory` is a table's root or lies below one. A table's
  // log may be read. `directory` must be canonical.
  void CheckDirectory(const fs::path& directory, std::string_view input);

 private:
  std::set<fs::path> checked_directories_;
};

}  // namespace faro
