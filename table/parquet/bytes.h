#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "common/base/buffer.h"
#include "common/base/bytes.h"
#include "faro/internal/copy.h"
#include "table/parquet/limits.h"

namespace faro::table::parquet {

// A growable byte buffer, padded like a Buffer. Every column has several, so unlike in an Encoder,
// Clear frees the capacity that one large value required.
class Bytes {
 public:
  [[gnu::always_inline]] char* Extend(size_t count) {
    if (count > buffer_.size() - size_) [[unlikely]] {
      Grow(count);
    }
    size_ += count;
    return buffer_.data() + size_ - count;
  }

  [[gnu::always_inline]] void Append(std::string_view bytes) {
    internal::CopyBytes(Extend(bytes.size()), bytes);
  }
  [[gnu::always_inline]] void AppendByte(uint8_t byte) { *Extend(1) = static_cast<char>(byte); }
  void AppendVarint(uint32_t number) { StoreVarint(Extend(GetVarintSize(number)), number); }

  void Truncate(size_t size) { size_ = size; }
  void Clear() {
    size_ = 0;
    if (buffer_.size() > kMaxRetainedCapacity) [[unlikely]] {
      buffer_.Resize(0);
    }
  }

  char* data() const { return buffer_.data(); }
  size_t size() const { return size_; }
  size_t capacity() const { return buffer_.size(); }
  std::string_view view() const { return {buffer_.data(), size_}; }

 private:
  static constexpr size_t kMaxRetainedCapacity = kMiB;

  [[gnu::noinline]] void Grow(size_t count) {
    buffer_.Resize(std::max(size_ + count, 2 * buffer_.size()));
  }

  Buffer buffer_;
  size_t size_ = 0;
};

// The Consume functions remove a prefix of `bytes`, and throw ReadError if `bytes` is too short.

[[gnu::always_inline]] inline std::string_view ConsumeBytes(std::string_view& bytes,
                                                            uint64_t count) {
  if (count > bytes.size()) ThrowTruncatedPageError(count, bytes.size());
  const std::string_view prefix(bytes.data(), count);
  bytes.remove_prefix(count);
  return prefix;
}

// Consumes a 4-byte length and then that many bytes, which it returns.
[[gnu::always_inline]] inline std::string_view ConsumeLengthPrefixed(std::string_view& bytes) {
  const auto size = LoadUnaligned<uint32_t>(ConsumeBytes(bytes, sizeof(uint32_t)).data());
  return ConsumeBytes(bytes, size);
}

inline uint64_t ConsumeVarint(std::string_view& bytes) {
  uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(ConsumeBytes(bytes, 1).front());
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  ThrowCorruptFileError("a page has a varint of more than 10 bytes");
}

}  // namespace faro::table::parquet
