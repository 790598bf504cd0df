#pragma once

// A shuffled key is the --on keys, the --asof key, a Tag, and the size of the --on keys. The value
// is the row's position, if there is a tolerance and the row is not lone; then its cells for each
// of its side's runs; and, for the right side of a full join, those that stand in for the left's.

#include <cstdint>
#include <string_view>

#include "table/io/key_reader.h"

namespace faro::table_join {

// In this order, so that a key's right rows are known when its left rows come. A lone row has an
// empty key, and matches nothing.
enum class Tag : uint8_t { kRight, kLeft, kLoneLeft, kLoneRight };

inline Tag TagOf(std::string_view key) {
  return static_cast<Tag>(key[key.size() - table::kGroupSizeBytes - 1]);
}

// Rows that found a partner, and rows that did not.
inline constexpr const char* kMatchedLeft = "left_rows_matched";
inline constexpr const char* kUnmatchedLeft = "left_rows_unmatched";
inline constexpr const char* kUnmatchedRight = "right_rows_unmatched";

}  // namespace faro::table_join
