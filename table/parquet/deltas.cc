#include "table/parquet/deltas.h"

#include <fmt/core.h>

#include <algorithm>

#include "table/parquet/bytes.h"

namespace faro::table::parquet {
namespace {

uint64_t ConsumeZigzag(std::string_view& bytes) {
  const uint64_t number = ConsumeVarint(bytes);
  return number >> 1 ^ -(number & 1);
}

}  // namespace

DeltaDecoder::DeltaDecoder(std::string_view bytes) : unread_(bytes), packed_(bytes.data()) {
  const uint64_t block_size = ConsumeVarint(unread_);
  miniblocks_per_block_ = ConsumeVarint(unread_);
  remaining_count_ = ConsumeVarint(unread_);
  previous_value_ = ConsumeZigzag(unread_);
  if (miniblocks_per_block_ != 0) miniblock_size_ = block_size / miniblocks_per_block_;
  if (miniblock_size_ == 0 || miniblock_size_ % 8 != 0 || block_size > UINT32_MAX) {
    ThrowCorruptFileError(
        fmt::format("a delta-encoded page has invalid block size {} for {} miniblocks", block_size,
                    miniblocks_per_block_));
  }
  // The first integer is decoded as a miniblock of one value, with a delta of 0.
  remaining_in_miniblock_ = std::min<uint64_t>(remaining_count_, 1);
  remaining_count_ -= remaining_in_miniblock_;
}

std::string_view DeltaDecoder::GetTrailingBytes() const {
  DeltaDecoder lookahead = *this;
  while (lookahead.remaining_count_ > 0) lookahead.StartMiniblock();
  return lookahead.unread_;
}

void DeltaDecoder::StartMiniblock() {
  if (remaining_count_ == 0)
    ThrowCorruptFileError("a delta-encoded page has fewer values than its levels require");
  if (widths_.empty()) {
    min_delta_ = ConsumeZigzag(unread_);
    widths_ = ConsumeBytes(unread_, miniblocks_per_block_);
  }
  width_ = static_cast<uint8_t>(ConsumeBytes(widths_, 1).front());
  if (width_ > 64) {
    ThrowCorruptFileError(
        fmt::format("a page has delta bit width {}; expected at most 64", width_));
  }
  mask_ = width_ == 64 ? UINT64_MAX : (uint64_t{1} << width_) - 1;
  remaining_in_miniblock_ = std::min(remaining_count_, miniblock_size_);
  remaining_count_ -= remaining_in_miniblock_;

  // Some writers do not pad the last miniblock of a page.
  const uint64_t required_size = (remaining_in_miniblock_ * width_ + 7) / 8;
  const uint64_t padded_size = std::min<uint64_t>(miniblock_size_ / 8 * width_, unread_.size());
  packed_ = ConsumeBytes(unread_, std::max(required_size, padded_size)).data();
  bit_offset_ = 0;
}

}  // namespace faro::table::parquet
