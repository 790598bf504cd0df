#pragma once

// The byte buffers that keys and values are encoded into and decoded from.

#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "faro/internal/copy.h"

namespace faro {

namespace internal {

template <std::unsigned_integral U>
U SwapBytes(U value) {
  return static_cast<U>(__builtin_bswap64(value) >> (64 - 8 * sizeof(U)));
}

}  // namespace internal

// Accumulates the bytes of one key or value. The buffer is reused, so allocation is amortized.
class Encoder {
 public:
  Encoder() = default;
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder();

  // Grows the size by `count` bytes, and returns a pointer to the new bytes.
  char* Extend(size_t count) {
    if (count > capacity_ - size_) [[unlikely]] {
      Grow(count);
    }
    size_ += count;
    return data_ + size_ - count;
  }

  void Append(std::string_view bytes) { internal::CopyBytes(Extend(bytes.size()), bytes); }

  template <std::unsigned_integral U>
  void AppendBigEndian(U value) {
    value = internal::SwapBytes(value);
    std::memcpy(Extend(sizeof value), &value, sizeof value);
  }

  // Appends `bytes` in an order-preserving, self-delimiting encoding: 00 becomes 01 01, 01 becomes
  // 01 02, and 00 is the terminator.
  void AppendTerminated(std::string_view bytes);

  // Inverts the bits of all bytes from the offset `start`, which reverses their sort order.
  void InvertFrom(size_t start) {
    for (char *at = data_ + start, *end = data_ + size_; at != end; ++at) {
      *at = static_cast<char>(~*at);
    }
  }

  void Clear() { size_ = 0; }
  size_t size() const { return size_; }
  std::string_view bytes() const { return {data_, size_}; }

 private:
  void Grow(size_t count);

  char* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// Reads the output of an Encoder. Returned views point into `bytes` or `scratch`.
class Decoder {
 public:
  Decoder(std::string_view bytes, std::string& scratch) : remaining_(bytes), scratch_(scratch) {}

  std::string_view Take(size_t count) {
    const std::string_view bytes(remaining_.data(), count);
    remaining_.remove_prefix(count);
    return inverted_ ? DecodeToScratch(bytes, false) : bytes;
  }

  template <std::unsigned_integral U>
  U TakeBigEndian() {
    U value = 0;
    std::memcpy(&value, remaining_.data(), sizeof value);
    remaining_.remove_prefix(sizeof value);
    return internal::SwapBytes(static_cast<U>(inverted_ ? ~value : value));
  }

  std::string_view TakeTerminated();

  // Toggles whether the following bytes are read as inverted by Encoder::InvertFrom.
  void Invert() { inverted_ = !inverted_; }

  size_t remaining() const { return remaining_.size(); }

 private:
  std::string_view DecodeToScratch(std::string_view bytes, bool unescape);

  std::string_view remaining_;
  std::string& scratch_;
  bool scratch_in_use_ = false;
  bool inverted_ = false;
};

}  // namespace faro
