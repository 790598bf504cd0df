#pragma once

#include <cstdint>
#include <string_view>

namespace faro {

// Returns the XXH3 hash of `bytes`, which is the same in every process and release. To hash several
// strings, pass each hash as the `seed` of the next call.
uint64_t HashBytes(std::string_view bytes, uint64_t seed = 0);

}  // namespace faro
