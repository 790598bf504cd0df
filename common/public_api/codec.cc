#include "faro/codec.h"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "common/base/bytes.h"

namespace faro {
namespace {

bool NeedsEscape(char byte) { return static_cast<uint8_t>(byte) <= 1; }

[[gnu::always_inline]] inline bool AnyNeedsEscape(std::string_view bytes) {
  const auto compute_escape_mask = [&]<class Word>(size_t at) -> Word {
    constexpr Word kEachByte = ~Word{0} / 0xff;
    const auto word = LoadUnaligned<Word>(&bytes[at]);
    return (word - 2 * kEachByte) & ~word & 0x80 * kEachByte;
  };
  const size_t size = bytes.size();
  uint64_t found = 0;
  if (size >= 16) {
    for (size_t at = 0; at < size - 8; at += 8)
      found |= compute_escape_mask.operator()<uint64_t>(at);
    found |= compute_escape_mask.operator()<uint64_t>(size - 8);
  } else if (size >= 4) {
#pragma GCC unroll 4
    for (const size_t at : internal::ComputeWordOffsets(size))
      found |= compute_escape_mask.operator()<uint32_t>(at);
  } else if (size > 0) {
    return NeedsEscape(bytes[0]) || NeedsEscape(bytes[size / 2]) || NeedsEscape(bytes[size - 1]);
  }
  return found != 0;
}

}  // namespace

Encoder::~Encoder() { std::free(data_); }

void Encoder::Grow(size_t count) {
  const size_t capacity = 2 * (size_ + count);
  // Uses realloc, which neither touches the new capacity nor copies a large block.
  void* const new_data = std::realloc(data_, capacity);
  if (new_data == nullptr) throw std::bad_alloc();
  data_ = static_cast<char*>(new_data);
  capacity_ = capacity;
}

void Encoder::AppendTerminated(std::string_view bytes) {
  if (!AnyNeedsEscape(bytes)) [[likely]] {
    *internal::CopyBytes(Extend(bytes.size() + 1), bytes) = 0;
    return;
  }
  char* out = Extend(bytes.size() + std::ranges::count_if(bytes, NeedsEscape) + 1);
  for (const char byte : bytes) {
    if (NeedsEscape(byte)) *out++ = 1;
    *out++ = static_cast<char>(NeedsEscape(byte) ? byte + 1 : byte);
  }
  *out = 0;
}

std::string_view Decoder::TakeTerminated() {
  const std::string_view bytes = remaining_.substr(0, remaining_.find(inverted_ ? '\xff' : '\0'));
  remaining_.remove_prefix(bytes.size() + 1);
  const bool is_verbatim = !inverted_ && !AnyNeedsEscape(bytes);
  return is_verbatim ? bytes : DecodeToScratch(bytes, true);
}

std::string_view Decoder::DecodeToScratch(std::string_view bytes, bool unescape) {
  if (!scratch_in_use_) {
    // Reserves capacity for all remaining bytes, so that returned views are never invalidated.
    scratch_.clear();
    scratch_.reserve(bytes.size() + remaining_.size());
    scratch_in_use_ = true;
  }
  const size_t start = scratch_.size();
  const auto get_byte = [&](size_t at) {
    return static_cast<char>(inverted_ ? ~bytes[at] : bytes[at]);
  };
  for (size_t at = 0; at < bytes.size(); ++at) {
    const bool escaped = unescape && get_byte(at) == 1;
    scratch_ += escaped ? static_cast<char>(get_byte(++at) - 1) : get_byte(at);
  }
  return std::string_view(scratch_).substr(start);
}

}  // namespace faro
