#pragma once

// The serialized form of a row's entries in one leaf. Each entry is its definition level; then, if
// that level is the leaf's maximum, its raw value, length-prefixed if the width is variable; then,
// if the leaf is within a repeated node, the repetition level of the next entry (0 after the last).
//
// The raw encoded value of a flat column is its raw value. For any other column, it is the
// definition level at which the column is not null, followed by the entries of each of its leaves.
// So a nested value is copied from file to file without being assembled.

#include <cstdint>
#include <string_view>

#include "table/parquet/bytes.h"
#include "table/parquet/schema.h"
#include "table/serialized_value.h"

namespace faro::table::parquet {

inline void AppendEntry(const Node& leaf, uint8_t definition, std::string_view raw, Bytes& out) {
  out.AppendByte(definition);
  if (definition != leaf.definition_level) return;
  if (leaf.type.width == 0) out.AppendVarint(raw.size());
  out.Append(raw);
}

// Returns the raw value at `cursor`, and advances `cursor` past it.
inline std::string_view ReadRawValue(const Type& type, const char*& cursor) {
  if (type.width == 0) return DeserializeText(cursor);
  cursor += type.width;
  return {cursor - type.width, type.width};
}

}  // namespace faro::table::parquet
