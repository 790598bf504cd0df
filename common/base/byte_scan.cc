#include "common/base/byte_scan.h"

#include <array>
#include <bit>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/base/byte_scan.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace faro::HWY_NAMESPACE {
namespace simd = hwy::HWY_NAMESPACE;

// Returns a mask with one bit for each of the 64 `bytes`, set if the byte is in `target_bytes`.
HWY_INLINE uint64_t ComputeMatchMask(const uint8_t* bytes, ByteSet target_bytes) {
  const simd::CappedTag<uint8_t, 64> tag;
  uint64_t matches = 0;
  for (size_t offset = 0; offset < 64; offset += simd::Lanes(tag)) {
    const auto vector = simd::LoadU(tag, bytes + offset);
    std::array<uint8_t, 8> bits{};
    const auto match_byte = [&](size_t i) HWY_ATTR {
      return simd::Eq(vector, simd::Set(tag, target_bytes[i]));
    };
    simd::StoreMaskBits(
        tag,
        simd::Or(simd::Or(match_byte(0), match_byte(1)), simd::Or(match_byte(2), match_byte(3))),
        bits.data());
    matches |= std::bit_cast<uint64_t>(bits) << offset;
  }
  return matches;
}

size_t FindBytes(std::string_view text, ByteSet target_bytes, uint32_t* positions) {
  const auto* const bytes = reinterpret_cast<const uint8_t*>(text.data());
  size_t match_count = 0;
  for (size_t offset = 0; offset < text.size(); offset += 64) {
    uint64_t matches = ComputeMatchMask(bytes + offset, target_bytes);
    if (text.size() - offset < 64) matches &= (uint64_t{1} << (text.size() - offset)) - 1;
    // Writes four positions per iteration even if fewer remain, so that the branch is predictable.
    const size_t count = hwy::PopCount(matches);
    for (uint32_t* out = positions + match_count; matches != 0; out += 4) {
      for (int i = 0; i < 4; ++i, matches &= matches - 1)
        out[i] = offset + std::countr_zero(matches);
    }
    match_count += count;
  }
  return match_count;
}

}  // namespace faro::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace faro {

HWY_EXPORT(FindBytes);

size_t FindBytes(std::string_view text, ByteSet target_bytes, uint32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(FindBytes)(text, target_bytes, positions);
}

}  // namespace faro

// Highway 1.0 calls this function at load time for its own benchmarks, which adds 4 ms to every
// process's startup. The dynamic linker prefers the program's definition, which overrides it.
namespace hwy::platform {
[[gnu::weak]] uint64_t TimerResolution() { return 1; }
}  // namespace hwy::platform
#endif
