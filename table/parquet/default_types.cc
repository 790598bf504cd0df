#include "table/parquet/default_types.h"

#include <fmt/core.h>

#include <utility>

#include "common/base/text.h"
#include "faro/errors.h"
#include "table/parquet/decimals.h"
#include "table/parquet/leaf_values.h"
#include "table/serialized_value.h"
#include "table/value_text.h"

namespace faro::table::parquet {
namespace {

[[noreturn]] void ThrowUnrepresentableValueError(const Value& value, const Node& leaf,
                                                 std::string_view advice) {
  std::string scratch;
  throw BadInput(fmt::format("column {}: {} does not fit Parquet's {}; {}", QuoteText(leaf.name),
                             QuoteText(FormatValue(value, scratch)), FormatNodeType(leaf), advice));
}

// The digits of a decimal number, without its exponent and its leading and trailing zeros.
std::string GetSignificantDigits(std::string_view number) {
  std::string digits(number.substr(0, number.find_first_of("eE")));
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits.erase(0, digits.find_first_not_of('0'));
}

// Whether `number` is a whole or exact number that `real`, its nearest double, does not preserve.
// A JSON number with a fraction or an exponent stands for a double already.
bool LosesDigits(const Value& number, double real) {
  using enum Value::Kind;
  if (number.kind == kInteger) return static_cast<__int128>(real) != number.integer;
  if (number.kind == kFloat || number.kind == kDouble) return false;
  constexpr size_t kDigitsInDouble = 15;
  if (number.text.size() <= kDigitsInDouble) return false;
  if (number.text.find_first_of(".eE") == std::string_view::npos) {
    return fmt::format("{:.0f}", real) != number.text;
  }
  return number.kind == kDecimal &&
         GetSignificantDigits(fmt::format("{}", real)) != GetSignificantDigits(number.text);
}

double ConvertToDouble(const Value& number, const Node& leaf) {
  const double real = GetValueAsDouble(number);
  if (LosesDigits(number, real)) {
    ThrowUnrepresentableValueError(
        number, leaf,
        "give the column the type text, float to round it, or number if no value has an "
        "exponent or is infinite");
  }
  return real;
}

}  // namespace

Type GetDefaultType(const ColumnType& type) {
  using Kind = Value::Kind;
  switch (type.kind) {
    case Kind::kBytes:
      return {LogicalType::kBytes, PhysicalType::kBytes};
    case Kind::kBool:
      return {LogicalType::kBool, PhysicalType::kBool, 1};
    case Kind::kInteger:
      return {LogicalType::kSigned, PhysicalType::kInt64, 8, 64};
    case Kind::kDecimal:
      return {LogicalType::kDecimal, PhysicalType::kFixed, 16, ColumnType::kMaxDigits, type.scale};
    case Kind::kFloat:
      return {LogicalType::kFloat, PhysicalType::kFloat, 4};
    case Kind::kDouble:
      return {LogicalType::kFloat, PhysicalType::kDouble, 8};
    case Kind::kDate:
      return {LogicalType::kDate, PhysicalType::kInt32, 4};
    case Kind::kTime:
    case Kind::kLocalTime:
      return {.logical_type = LogicalType::kTimestamp,
              .physical_type = PhysicalType::kInt64,
              .width = 8,
              .scale = type.has_nanoseconds ? 9U : 6U,
              .is_utc = type.kind == Kind::kTime};
    case Kind::kNested:
      return {LogicalType::kJson, PhysicalType::kBytes};
    default:
      return {LogicalType::kText, PhysicalType::kBytes};
  }
}

template <class T>
std::string_view RawEncoder::EncodePlain(const T& plain) {
  SerializeTrivial(plain, raw_);
  return raw_.bytes();
}

std::string_view RawEncoder::Encode(const Value& value, const Node& leaf) {
  using Kind = Value::Kind;
  raw_.Clear();
  switch (leaf.type.logical_type) {
    case LogicalType::kText:
      return EncodeText(value);
    case LogicalType::kBytes:
      return FormatValue(value, text_);
    case LogicalType::kJson:
      AppendJson(value, raw_);
      return raw_.bytes();
    case LogicalType::kBool:
      if (value.kind != Kind::kBool) break;
      return EncodePlain(value.integer != 0);
    case LogicalType::kSigned:
      if (value.kind != Kind::kInteger) break;
      return EncodePlain(value.integer);
    case LogicalType::kFloat:
      if (!value.is_number()) break;
      if (leaf.type.width == sizeof(float))
        return EncodePlain(static_cast<float>(GetValueAsDouble(value)));
      return EncodePlain(ConvertToDouble(value, leaf));
    case LogicalType::kDecimal:
      if (value.kind != Kind::kInteger && value.kind != Kind::kDecimal) break;
      return EncodeDecimal(value, leaf);
    case LogicalType::kDate:
      if (value.kind != Kind::kDate || !std::in_range<int32_t>(value.integer / kSecondsPerDay))
        break;
      return EncodePlain(static_cast<int32_t>(value.integer / kSecondsPerDay));
    case LogicalType::kTimestamp:
      if (!value.is_time()) break;
      return EncodeTime(value, leaf);
    default:
      break;
  }
  ThrowUnrepresentableValueError(value, leaf,
                                 "give the column another type, or write another format");
}

std::string_view RawEncoder::EncodeText(const Value& value) {
  if (value.kind != Value::Kind::kBytes || IsUtf8(value.text)) return FormatValue(value, text_);
  text_ = EscapeForTerminal(value.text);
  return text_;
}

std::string_view RawEncoder::EncodeDecimal(const Value& value, const Node& leaf) {
  const auto bytes = EncodeDecimalBytes(FormatValue(value, text_), leaf.type.scale);
  if (!bytes) ThrowUnrepresentableValueError(value, leaf, "give the column the type float or text");
  return EncodePlain(*bytes);
}

std::string_view RawEncoder::EncodeTime(const Value& value, const Node& leaf) {
  const int64_t ticks_per_second = GetTicksPerSecond(leaf.type.scale);
  const __int128 ticks = __int128{value.integer} * ticks_per_second +
                         value.nanoseconds / (1'000'000'000 / ticks_per_second);
  if (ticks != static_cast<int64_t>(ticks)) {
    ThrowUnrepresentableValueError(
        value, leaf,
        "nanosecond timestamps range from 1677 to 2262, so give the column the type text");
  }
  return EncodePlain(static_cast<int64_t>(ticks));
}

}  // namespace faro::table::parquet
