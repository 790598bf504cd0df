#pragma once

// Parquet's RLE/bit-packing hybrid encoding, used for levels and dictionary indexes. Each run is
// either one repeated value or a sequence of bit-packed values.

#include <cstdint>
#include <span>
#include <string_view>

#include "table/parquet/bytes.h"

namespace faro::table::parquet {

// The input `bytes` must be followed by padding, as in a Buffer.
class RleDecoder {
 public:
  RleDecoder() = default;
  // Throws ReadError if `width` exceeds 32 bits.
  RleDecoder(std::string_view bytes, uint32_t width);
  // Decodes the deprecated BIT_PACKED level encoding: one bit-packed run without a header, most
  // significant bit first.
  static RleDecoder FromBitPackedLevels(std::string_view bytes, uint32_t width);

  // Fills `numbers`. T is uint8_t or uint32_t. Throws ReadError if the input has too few values.
  template <class T>
  void Decode(std::span<T> numbers);

 private:
  enum class Kind : uint8_t { kRepeated, kPacked, kPackedMsbFirst };

  void StartRun();
  uint32_t ReadMsbFirst();

  std::string_view unread_;
  uint32_t width_ = 0;

  Kind kind_ = Kind::kRepeated;
  uint64_t remaining_in_run_ = 0;
  uint32_t repeated_value_ = 0;
  const char* packed_ = nullptr;
  uint64_t bit_offset_ = 0;
};

// Appends `numbers` to `out`, encoded with `width` bits each. T is uint8_t or uint32_t.
template <class T>
void EncodeRle(std::span<const T> numbers, uint32_t width, Bytes& out);
// Bit-packs `numbers` into `out`, least significant bit first, without a header, and zero-padded to
// a multiple of 8 values.
template <class T>
void PackBits(std::span<const T> numbers, uint32_t width, Bytes& out);

}  // namespace faro::table::parquet
