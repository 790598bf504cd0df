#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <type_traits>

namespace faro {

// Stored formats are little-endian, and are read and written as plain structs.
static_assert(std::endian::native == std::endian::little);

inline constexpr uint64_t kKiB = 1024;
inline constexpr uint64_t kMiB = 1024 * kKiB;
inline constexpr uint64_t kGiB = 1024 * kMiB;

template <class T>
T LoadUnaligned(const char* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

template <class T>
void StoreUnaligned(char* bytes, const T& value) {
  std::memcpy(bytes, &value, sizeof value);
}

template <class T>
  requires std::has_unique_object_representations_v<T>
std::string_view ViewAsBytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Returns the first `size` bytes, at most eight, as an integer with the same sort order. Always
// reads eight bytes.
inline uint64_t LoadPrefix(const char* bytes, size_t size) {
  const uint64_t word = std::byteswap(LoadUnaligned<uint64_t>(bytes));
  return size >= 8 ? word : word & ~(~uint64_t{0} >> (8 * size));
}

// The first sixteen bytes of a key, zero-padded if the key is shorter.
struct KeyPrefix16 {
  uint64_t low;
  uint64_t high;
  bool operator==(const KeyPrefix16&) const = default;
};

// Always reads sixteen bytes at key.data(), even if `key` is shorter.
inline KeyPrefix16 LoadKeyPrefix16(std::string_view key) {
  static constexpr std::array<uint64_t, 4> kOnesThenZeros = {~uint64_t{0}, ~uint64_t{0}, 0, 0};
  const char* const mask =
      ViewAsBytes(kOnesThenZeros).data() + 16 - (key.size() < 16 ? key.size() : 16);
  return {LoadUnaligned<uint64_t>(key.data()) & LoadUnaligned<uint64_t>(mask),
          LoadUnaligned<uint64_t>(key.data() + 8) & LoadUnaligned<uint64_t>(mask + 8)};
}

inline size_t GetVarintSize(uint32_t value) { return (std::bit_width(value | 1) + 6) / 7; }

// StoreVarint and LoadVarint return the position after the varint.
inline char* StoreVarint(char* out, uint32_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<char>(value | 0x80);
  *out++ = static_cast<char>(value);
  return out;
}

inline const char* LoadVarint(const char* in, uint32_t& value) {
  auto byte = static_cast<uint8_t>(*in++);
  value = byte & 0x7f;
  for (int shift = 7; byte >= 0x80 && shift < 32; shift += 7) {
    byte = static_cast<uint8_t>(*in++);
    value |= static_cast<uint32_t>(byte & 0x7f) << shift;
  }
  return in;
}

}  // namespace faro
