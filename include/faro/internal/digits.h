#pragma once

// Decimal digits, eight at a time in a 64-bit word whose lowest byte is the first digit. Numbers
// vary in length, and a loop over their digits would mispredict its end each time.

#include <bit>
#include <cstdint>
#include <cstring>

namespace faro::internal {

static_assert(std::endian::native == std::endian::little);

inline constexpr uint64_t kEachByte = 0x0101010101010101;
inline constexpr uint64_t kEightZeros = '0' * kEachByte;
inline constexpr uint64_t kTenToEighth = 100'000'000;

// Loads 8 bytes from `at`, with zeros past `end`. The 8 bytes before `end` must be readable.
[[gnu::always_inline]] inline uint64_t LoadBoundedWord(const char* at, const char* end) {
  const auto extra_bytes = end - at - 8;
  const auto overrun =
      -(extra_bytes & extra_bytes >> 63);  // With a conditional, the compiler would branch.
  uint64_t word = 0;
  std::memcpy(&word, at - overrun, sizeof word);
  return word >> 4 * overrun >> 4 * overrun;  // A single shift by 64 would be undefined.
}

// Returns the number of leading decimal digits in `word`.
[[gnu::always_inline]] inline int CountDigits(uint64_t word) {
  const uint64_t values = word ^ kEightZeros;
  // A carry can corrupt only the mask bytes after the first non-digit.
  const uint64_t non_digit_mask = ((values + 0x76 * kEachByte) | values) & 0x80 * kEachByte;
  return non_digit_mask == 0 ? 8 : std::countr_zero(non_digit_mask) / 8;
}

// Returns the value of the first `count` digits of `word`.
[[gnu::always_inline]] inline uint64_t ParseDigits(uint64_t word, int count) {
  const int half_shift = 32 - 4 * count;
  word = (word ^ kEightZeros) << half_shift << half_shift;
  word = (word * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
  word = (word * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
  return word * (uint64_t{10000} << 32 | 1) >> 32;
}

// Returns the eight decimal digits of `number`, one per byte. `number` must be below 10^8.
inline uint64_t SplitIntoDigits(uint64_t number) {
  uint64_t word = number / 10000 | (number % 10000) << 32;
  uint64_t high = (word * 10486 >> 20) & 0x0000007f0000007f;  // Each half, divided by 100.
  word = high | (word - high * 100) << 16;
  high = (word * 103 >> 10) & 0x000f000f000f000f;  // Each quarter, divided by 10.
  return high | (word - high * 10) << 8;
}

// Writes `number` in decimal and returns the end of the digits. May overwrite the next 7 bytes.
inline char* WriteDigits(char* out, uint64_t number) {
  const auto write_digits = [&out](uint64_t digits, int skipped) {
    digits = (digits | kEightZeros) >> 8 * skipped;
    std::memcpy(out, &digits, sizeof digits);
    out += 8 - skipped;
  };
  const auto write_leading_digits = [&write_digits](uint64_t part) {
    const uint64_t digits = SplitIntoDigits(part);
    write_digits(digits, std::countr_zero(digits | uint64_t{1} << 56) / 8);
  };
  if (number < kTenToEighth) {
    write_leading_digits(number);
    return out;
  }
  const uint64_t upper = number / kTenToEighth;
  if (upper < kTenToEighth) {
    write_leading_digits(upper);
  } else {
    write_leading_digits(upper / kTenToEighth);
    write_digits(SplitIntoDigits(upper % kTenToEighth), 0);
  }
  write_digits(SplitIntoDigits(number % kTenToEighth), 0);
  return out;
}

}  // namespace faro::internal
