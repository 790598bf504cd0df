#pragma once

// The files that make up a job's result, in any kind of storage.

#include <string>
#include <string_view>
#include <vector>

#include "common/base/file.h"

namespace faro {

inline constexpr const char* kSuccessMarker = "_SUCCESS";

// The name prefix of the files that belong to a job's side output instead of its result.
inline constexpr std::string_view kSideFilePrefix = "_side-";

// Returns whether `name` is a part's name, such as part-r-00000, part-00000.gz or
// part-r-00000.parquet.
bool IsPartName(std::string_view name);

// A result's non-part files are identified by an extended attribute that has the same job id as the
// _SUCCESS marker's. The marker can then stay empty, which readers such as Polars require.
// SetJobTag returns false on a file system without extended attributes; there the marker lists the
// file names.
bool SetJobTag(const fs::path& path, std::string_view job_id);
// Returns the job id that SetJobTag stored, or "" if the file has no tag.
std::string GetJobTag(const fs::path& path);

// Returns the names of a result's files, without the _SUCCESS marker. Parts are sorted by part
// number.
std::vector<std::string> ListResultFiles(const fs::path& directory);

}  // namespace faro
