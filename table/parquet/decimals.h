#pragma once

// A decimal is stored as its unscaled integer. As a byte array, that integer is big-endian two's
// complement.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace faro::table::parquet {

// Both overloads set `text` to the text of a Value::Kind::kDecimal. The `bytes` overload throws
// ReadError.
void FormatDecimal(int64_t unscaled, uint32_t scale, std::string& text);
void FormatDecimal(std::string_view bytes, uint32_t scale, std::string& text);

// Encodes `text`, which is in FormatDecimal's syntax. Returns nullopt if it does not fit in
// ColumnType::kMaxDigits digits at `scale`.
std::optional<std::array<char, 16>> EncodeDecimalBytes(std::string_view text, uint32_t scale);

// Compares two byte-array decimals. `a` and `b` may differ in size.
bool IsDecimalLess(std::string_view a, std::string_view b);

}  // namespace faro::table::parquet
