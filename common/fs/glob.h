#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/base/file.h"

namespace faro {

inline constexpr std::string_view kGlobCharacters = "*?[{";

// Whether a whole component of `pattern` is **.
bool HasGlobstar(std::string_view pattern);

// Whether the last component of `pattern` is * or **. A recursive glob then matches the files of
// each directory that it matches, so the directories themselves add nothing.
inline bool MatchesEveryName(std::string_view pattern) {
  return pattern == "**" || pattern.ends_with("/*") || pattern.ends_with("/**");
}

// Returns the local paths that match `pattern`, sorted and without duplicates. Relative patterns
// start at `working_directory` and yield relative paths. The syntax is that of glob(3) with
// GLOB_BRACE. With `enable_globstar`, ** matches zero or more directories that are neither hidden
// nor symbolic links.
//
// Throws kBadInput if a directory cannot be read or searched. glob(3) cannot do that: it ignores
// such errors before a literal component, even with GLOB_ERR.
std::vector<std::string> ExpandGlob(const fs::path& working_directory, const std::string& pattern,
                                    bool enable_globstar);

}  // namespace faro
