#pragma once

#include <array>
#include <cstring>
#include <string_view>

namespace faro::internal {

// Returns the offsets of four 4-byte words that together cover `size` bytes, from 4 to 16. Short
// strings vary in length within this range, so a branch on `size` would often be mispredicted.
inline std::array<size_t, 4> ComputeWordOffsets(size_t size) {
  const size_t step = size / 8 * 4;
  return {0, step, size - 4 - step, size - 4};
}

// Copies `bytes` to `out`, and returns the end of the copy. Most keys and values are so short that
// overlapping moves are faster than a call to memcpy.
[[gnu::always_inline]] inline char* CopyBytes(char* out, std::string_view bytes) {
  const char* const in = bytes.data();
  const size_t size = bytes.size();
  const auto copy_both_ends = [&]<size_t kSize> {
    std::memcpy(out, in, kSize);
    std::memcpy(out + size - kSize, in + size - kSize, kSize);
  };
  if (size > 32) {
    std::memcpy(out, in, size);
  } else if (size >= 16) {
    copy_both_ends.operator()<16>();
  } else if (size >= 4) {
#pragma GCC unroll 4
    for (const size_t at : ComputeWordOffsets(size)) std::memcpy(out + at, in + at, 4);
  } else if (size > 0) {
    out[size / 2] = in[size / 2];
    copy_both_ends.operator()<1>();
  }
  return out + size;
}

}  // namespace faro::internal
