#pragma once

#include <string>
#include <string_view>

namespace faro::table {

// Returns `json`, which is valid and compact, with the members of each object sorted by their text.
std::string SortJsonMembers(std::string_view json);

}  // namespace faro::table
