#pragma once

#include <string>
#include <string_view>

namespace faro::table {

// Returns a format that parses `text`, to suggest to the user, or an empty string.
std::string GuessTimeFormat(std::string_view text);

}  // namespace faro::table
