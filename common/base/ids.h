#pragma once

#include <string>
#include <string_view>

namespace faro {

// Returns `digit_count` hex digits from the kernel's random generator, suitable for secrets.
std::string GenerateRandomHex(size_t digit_count);

// Returns `id` if it is 1 to 64 letters, digits and dashes, and so safe as a file name. Otherwise
// throws kBadInput.
std::string ValidateId(std::string id);

// Returns `name` if it is a single path component other than "." and "..". Otherwise throws
// kBadInput.
std::string ValidateFileName(std::string name);

}  // namespace faro
