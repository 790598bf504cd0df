#pragma once

// Converts a leaf's raw values to the Values that commands use.

#include <string>
#include <string_view>

#include "common/base/bytes.h"
#include "table/parquet/schema.h"
#include "table/value.h"

namespace faro::table::parquet {

inline constexpr int64_t kSecondsPerDay = 86'400;

// Returns the kind of the values of `node`, or kMissing for a column that is always null.
Value::Kind GetNodeValueKind(const Node& node);

// The text of the result points into `raw` or `scratch`. Throws ReadError.
Value DecodeRawValue(const Type& type, std::string_view raw, std::string& scratch);

double DecodeFloat16(uint16_t bits);

// `raw` is a floating-point number of 2, 4 or 8 bytes.
inline double DecodeRawFloat(std::string_view raw) {
  if (raw.size() == sizeof(double)) return LoadUnaligned<double>(raw.data());
  if (raw.size() == sizeof(float)) return LoadUnaligned<float>(raw.data());
  return DecodeFloat16(LoadUnaligned<uint16_t>(raw.data()));
}

// `scale` is the number of fractional digits of a second: 3, 6 or 9.
int64_t GetTicksPerSecond(uint32_t scale);

}  // namespace faro::table::parquet
