#include "table/parquet/decimals.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "table/column_type.h"
#include "table/parquet/limits.h"

namespace faro::table::parquet {
namespace {

bool IsNegative(std::string_view bytes) {
  return !bytes.empty() && static_cast<int8_t>(bytes.front()) < 0;
}

// Removes the leading sign-extension bytes. The caller must track the sign separately.
std::string_view StripSignExtension(std::string_view bytes) {
  const size_t start = bytes.find_first_not_of(IsNegative(bytes) ? '\xff' : '\0');
  return bytes.substr(std::min(start, bytes.size()));
}

void InsertPointAndSign(bool is_negative, uint32_t scale, std::string& digits) {
  if (digits.size() <= scale) digits.insert(0, scale + 1 - digits.size(), '0');
  if (scale > 0) digits.insert(digits.size() - scale, 1, '.');
  if (is_negative) digits.insert(0, 1, '-');
}

// Converts the unsigned big-endian integer `bytes` to decimal digits by long division.
std::string ConvertBytesToDigits(std::string bytes) {
  constexpr uint64_t kDivisor = 1'000'000'000'000'000;
  std::string digits;
  while (bytes.find_first_not_of('\0') != std::string::npos) {
    uint64_t remainder = 0;
    for (char& byte : bytes) {
      remainder = remainder << 8 | static_cast<uint8_t>(byte);
      byte = static_cast<char>(remainder / kDivisor);
      remainder %= kDivisor;
    }
    digits.insert(0, fmt::format("{:015}", remainder));
  }
  return digits.erase(0, digits.find_first_not_of('0'));
}

void NegateBytes(std::string& bytes) {
  bool has_carry = true;
  for (char& byte : std::views::reverse(bytes)) {
    byte = static_cast<char>(~byte + (has_carry ? 1 : 0));
    has_carry = has_carry && byte == 0;
  }
}

}  // namespace

void FormatDecimal(int64_t unscaled, uint32_t scale, std::string& text) {
  const auto bits = static_cast<uint64_t>(unscaled);
  const fmt::format_int digits(unscaled < 0 ? -bits : bits);
  text.assign(digits.data(), digits.size());
  InsertPointAndSign(unscaled < 0, scale, text);
}

void FormatDecimal(std::string_view bytes, uint32_t scale, std::string& text) {
  const bool is_negative = IsNegative(bytes);
  bytes = StripSignExtension(bytes);
  if (bytes.size() < sizeof(int64_t)) {
    int64_t unscaled = is_negative ? -1 : 0;
    for (const char byte : bytes) unscaled = unscaled * 256 + static_cast<uint8_t>(byte);
    return FormatDecimal(unscaled, scale, text);
  }
  // A byte holds more than two digits.
  if (bytes.size() > kMaxDecimalDigits / 2) {
    ThrowCorruptFileError(fmt::format("a decimal has {} significant bytes; expected at most {}",
                                      bytes.size(), kMaxDecimalDigits / 2));
  }
  std::string magnitude = std::string(1, is_negative ? '\xff' : '\0').append(bytes);
  if (is_negative) NegateBytes(magnitude);
  text = ConvertBytesToDigits(std::move(magnitude));
  InsertPointAndSign(is_negative, scale, text);
}

std::optional<std::array<char, 16>> EncodeDecimalBytes(std::string_view text, uint32_t scale) {
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  std::string_view integer_part = text.substr(0, text.find('.'));
  const std::string_view fraction = text.substr(std::min(integer_part.size() + 1, text.size()));
  if (integer_part == "0") integer_part = "";
  if (fraction.size() > scale || integer_part.size() + scale > ColumnType::kMaxDigits)
    return std::nullopt;

  unsigned __int128 unscaled = 0;
  for (const std::string_view digits : {integer_part, fraction}) {
    for (const char digit : digits) unscaled = 10 * unscaled + (digit - '0');
  }
  for (size_t digits = fraction.size(); digits < scale; ++digits) unscaled *= 10;
  if (is_negative) unscaled = -unscaled;
  std::array<char, 16> bytes{};
  StoreUnaligned(bytes.data(), unscaled);
  std::ranges::reverse(bytes);
  return bytes;
}

bool IsDecimalLess(std::string_view a, std::string_view b) {
  const bool is_negative = IsNegative(a);
  if (is_negative != IsNegative(b)) return is_negative;
  a = StripSignExtension(a);
  b = StripSignExtension(b);
  return a.size() == b.size() ? a < b : (a.size() < b.size()) != is_negative;
}

}  // namespace faro::table::parquet
