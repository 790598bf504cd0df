#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace faro {

// Returns HashBytes of the concatenation of `parts`, without copying them.
uint64_t HashParts(std::initializer_list<std::string_view> parts);

}  // namespace faro
