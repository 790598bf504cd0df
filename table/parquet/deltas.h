#pragma once

#include <cstdint>
#include <string_view>

#include "common/base/bytes.h"

namespace faro::table::parquet {

// Decodes DELTA_BINARY_PACKED integers. The deltas come in blocks, each with a minimum delta, and
// within a block in miniblocks, each bit-packed with its own width. `bytes` must be followed by
// padding, as in a Buffer. All methods throw ReadError.
class DeltaDecoder {
 public:
  explicit DeltaDecoder(std::string_view bytes);

  // Returns the next integer. Sums wrap around, so the low 32 bits are correct for 32-bit integers.
  uint64_t Next() {
    if (remaining_in_miniblock_ == 0) StartMiniblock();
    --remaining_in_miniblock_;
    const auto word =
        LoadUnaligned<unsigned __int128>(packed_ + bit_offset_ / 8) >> bit_offset_ % 8;
    bit_offset_ += width_;
    previous_value_ += min_delta_ + (static_cast<uint64_t>(word) & mask_);
    return previous_value_;
  }

  // Returns the bytes that follow the last encoded integer.
  std::string_view GetTrailingBytes() const;

 private:
  void StartMiniblock();

  std::string_view unread_;
  uint64_t miniblocks_per_block_ = 0;
  uint64_t miniblock_size_ = 0;
  uint64_t remaining_count_ = 0;  // Integers after the current miniblock.
  uint64_t previous_value_ = 0;

  uint64_t min_delta_ = 0;
  std::string_view widths_;  // Bit widths of the block's remaining miniblocks.

  uint64_t remaining_in_miniblock_ = 0;
  const char* packed_ = nullptr;
  uint64_t bit_offset_ = 0;
  uint32_t width_ = 0;
  uint64_t mask_ = 0;
};

}  // namespace faro::table::parquet
