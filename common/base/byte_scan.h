#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace faro {

// Four bytes to search for. To search for fewer, repeat one.
using ByteSet = std::array<char, 4>;
inline constexpr ByteSet kLineTerminators = {'\n', '\r', '\n', '\r'};

// Writes to `positions` the offset of each byte of `text` that is in `target_bytes`, and returns
// their count. `text` must be followed by 64 readable bytes, and `positions` needs a capacity of
// text.size() + 64. Uses the widest SIMD instructions that the processor supports.
size_t FindBytes(std::string_view text, ByteSet target_bytes, uint32_t* positions);

}  // namespace faro
