#include "table/parquet/rle.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace faro::table::parquet {

RleDecoder::RleDecoder(std::string_view bytes, uint32_t width) : unread_(bytes), width_(width) {
  if (width > 32) {
    ThrowCorruptFileError(fmt::format("a page has index bit width {}; expected at most 32", width));
  }
}

RleDecoder RleDecoder::FromBitPackedLevels(std::string_view bytes, uint32_t width) {
  RleDecoder decoder({}, width);
  decoder.kind_ = Kind::kPackedMsbFirst;
  decoder.remaining_in_run_ = 8 * bytes.size() / width;
  decoder.packed_ = bytes.data();
  return decoder;
}

template <class T>
void RleDecoder::Decode(std::span<T> numbers) {
  while (!numbers.empty()) {
    while (remaining_in_run_ == 0) StartRun();
    const std::span<T> batch = numbers.first(std::min<uint64_t>(remaining_in_run_, numbers.size()));
    switch (kind_) {
      case Kind::kRepeated:
        std::ranges::fill(batch, static_cast<T>(repeated_value_));
        break;
      case Kind::kPacked: {
        // Local copies, since a store through `batch` could alias a member.
        const char* const packed = packed_;
        const uint32_t width = width_;
        const uint64_t mask = (uint64_t{1} << width) - 1;
        uint64_t bit = bit_offset_;
        for (T& number : batch) {
          number = static_cast<T>(LoadUnaligned<uint64_t>(packed + bit / 8) >> bit % 8 & mask);
          bit += width;
        }
        bit_offset_ = bit;
        break;
      }
      case Kind::kPackedMsbFirst:
        for (T& number : batch) number = static_cast<T>(ReadMsbFirst());
        break;
    }
    remaining_in_run_ -= batch.size();
    numbers = numbers.subspan(batch.size());
  }
}

void RleDecoder::StartRun() {
  const uint64_t header = ConsumeVarint(unread_);
  const uint64_t count = std::min<uint64_t>(header / 2, UINT32_MAX);
  if (header % 2 == 0) {
    kind_ = Kind::kRepeated;
    remaining_in_run_ = count;
    repeated_value_ = 0;
    const std::string_view bytes = ConsumeBytes(unread_, (width_ + 7) / 8);
    std::memcpy(&repeated_value_, bytes.data(), bytes.size());
    return;
  }
  // Some writers do not pad the last run.
  const std::string_view bytes =
      ConsumeBytes(unread_, std::min<uint64_t>(count * width_, unread_.size()));
  kind_ = Kind::kPacked;
  remaining_in_run_ = width_ == 0 ? 8 * count : 8 * bytes.size() / width_;
  packed_ = bytes.data();
  bit_offset_ = 0;
}

uint32_t RleDecoder::ReadMsbFirst() {
  const uint64_t word = __builtin_bswap64(LoadUnaligned<uint64_t>(packed_ + bit_offset_ / 8))
                        << bit_offset_ % 8;
  bit_offset_ += width_;
  return word >> (64 - width_);
}

template <class T>
void PackBits(std::span<const T> numbers, uint32_t width, Bytes& out) {
  const size_t size = (numbers.size() + 7) / 8 * width;
  char* cursor = out.Extend(size);
  std::memset(cursor, 0, size);
  uint64_t word = 0;
  uint32_t bits = 0;
  for (const T number : numbers) {
    word |= uint64_t{number} << bits;
    bits += width;
    StoreUnaligned(cursor, word);  // This store may extend into the padding.
    cursor += bits / 8;
    word >>= bits / 8 * 8;
    bits %= 8;
  }
}

template <class T>
void EncodeRle(std::span<const T> numbers, uint32_t width, Bytes& out) {
  size_t written = 0;
  const auto pack_until = [&](size_t end) {
    if (end == written) return;
    out.AppendVarint((end - written + 7) / 8 * 2 + 1);
    PackBits(numbers.subspan(written, end - written), width, out);
  };
  // A bit-packed run has a multiple of 8 values, so a repeated run can start only at such a
  // boundary.
  constexpr size_t kMinRepeatCount = 8;
  for (size_t start = 0; start < numbers.size();) {
    size_t end = start + 1;
    while (end < numbers.size() && numbers[end] == numbers[start]) ++end;
    if (end - start < kMinRepeatCount) {
      start += 8;
      continue;
    }
    pack_until(start);
    out.AppendVarint(2 * (end - start));
    out.Append(ViewAsBytes(uint32_t{numbers[start]}).substr(0, (width + 7) / 8));
    written = start = end;
  }
  pack_until(numbers.size());
}

template void RleDecoder::Decode(std::span<uint8_t>);
template void RleDecoder::Decode(std::span<uint32_t>);
template void PackBits(std::span<const uint8_t>, uint32_t, Bytes&);
template void EncodeRle(std::span<const uint8_t>, uint32_t, Bytes&);
template void EncodeRle(std::span<const uint32_t>, uint32_t, Bytes&);

}  // namespace faro::table::parquet
