#pragma once

// Consecutive raw values, each length-prefixed if the width is variable. This is Parquet's PLAIN
// encoding, except that a bool has one byte here.

#include <cstdint>
#include <string_view>

#include "table/parquet/bytes.h"

namespace faro::table::parquet {

// `width` is a Type::width.
[[gnu::always_inline]] inline void AppendPlain(std::string_view raw, uint32_t width, Bytes& out) {
  if (width != 0) return out.Append(raw);
  char* const cursor = out.Extend(sizeof(uint32_t) + raw.size());
  StoreUnaligned(cursor, static_cast<uint32_t>(raw.size()));
  internal::CopyBytes(cursor + sizeof(uint32_t), raw);
}

// Returns the raw value at `cursor`, and advances `cursor` past it.
inline std::string_view ReadPlainValue(uint32_t width, const char*& cursor) {
  if (width == 0) {
    width = LoadUnaligned<uint32_t>(cursor);
    cursor += sizeof(uint32_t);
  }
  cursor += width;
  return {cursor - width, width};
}

}  // namespace faro::table::parquet
